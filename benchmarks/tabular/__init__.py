"""The tabular detector against its baselines, on the DADS paper's sets and 15 from ADBench."""
