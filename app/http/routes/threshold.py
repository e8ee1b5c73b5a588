from pydantic import BaseModel, Field

from app.http.routes.common import TheCaller, TheService, require_series, router_for
from models.checkpoint.threshold import ThresholdRule
from store import audit, detectors

router = router_for("threshold")


class ThresholdOut(BaseModel):
    rule: dict[str, bool | float] = Field(examples=[{"alert_rate": 0.02}])
    value: float | None = Field(description="Null if it depends on a version, and none is active.")
    expected_alert_rate: float | None


@router.get("/detectors/{name}/threshold")
def get_threshold(name: str, service: TheService) -> ThresholdOut:
    service.registry.refresh(name)
    with service.database.read() as connection:
        rule = detectors.get(connection, name).threshold
    shown = ThresholdOut(
        rule=rule.model_dump(exclude_none=True), value=rule.fixed, expected_alert_rate=None
    )
    if served := service.registry.served.get(name):
        thresholds = served.model.manifest.thresholds
        shown.value = rule.resolve(thresholds)
        shown.expected_alert_rate = thresholds.alert_rate_at(shown.value)
    return shown


@router.put("/detectors/{name}/threshold")
def set_threshold(
    name: str, rule: ThresholdRule, service: TheService, caller: TheCaller
) -> ThresholdOut:
    """The rule applies at once, and carries over to new versions."""
    stored = rule.model_dump(exclude_none=True)
    with service.database.write() as connection:
        detector = detectors.get(connection, name, lock=True)
        if rule.incidents_per_week:
            require_series(detector)
        detectors.update(connection, detector.id, threshold=stored)
        audit.record(connection, detector.id, caller.author, "threshold.changed", stored)
    return get_threshold(name, service)
