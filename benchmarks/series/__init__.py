"""The time-series detector on NASA telemetry and on the SKAB water pump."""
