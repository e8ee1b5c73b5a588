"""One JSON object per line, on standard error."""

import json
import logging
from datetime import UTC, datetime
from traceback import format_tb

_FRAMES = 12


class JsonFormatter(logging.Formatter):
    """Adds what a call passes as `extra={"fields": ...}`."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and record.exc_info[0]:
            line["error"] = record.exc_info[0].__name__
            line["traceback"] = "".join(format_tb(record.exc_info[2], limit=-_FRAMES))
            # An exception's own text may quote a user's values.
            if logging.getLogger("anomalyd").isEnabledFor(logging.DEBUG):
                line["error_text"] = str(record.exc_info[1])
        return json.dumps(line, default=str)


def configure_logging(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("anomalyd").setLevel(level)
    # DBOS adds a plain-text handler to a logger that has none.
    logging.getLogger("dbos").handlers = [handler]
    logging.getLogger("dbos").propagate = False
