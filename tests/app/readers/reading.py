"""What the service would learn from a file, without a server."""

from datetime import UTC, datetime
from io import BytesIO

from app.ingest.checking import check_table
from app.readers.formats import Body, read_table
from app.readers.source import TableOptions
from models.checkpoint.threshold import ThresholdRule
from models.kinds import KINDS
from models.settings import DetectorSettings
from models.table.schema import features_of
from models.table.times import to_datetime
from store.detectors import Detector


def checked(content, filename="table.csv", settings=None, **options):
    content = content.encode() if isinstance(content, str) else content
    table = read_table(Body(BytesIO(content), "", filename), TableOptions(**options), 1 << 24)
    settings = DetectorSettings(**settings or {})
    kind = "timeseries" if settings.timestamp_column else "tabular"
    detector = Detector(
        1,
        "d",
        KINDS[kind],
        datetime.now(UTC),
        0,
        None,
        0,
        None,
        None,
        ThresholdRule(auto=True),
        settings,
        [],
    )
    return check_table(detector, table.packed())


def features(content, filename="table.csv", **options):
    reader = checked(content, filename, **options).reader
    return {
        column.name.lower(): reader.read(column).to_list() for column in features_of(reader.columns)
    }


def times(cells, **options):
    content = "t;x\n" + "".join(f"{cell};{row}\n" for row, cell in enumerate(cells))
    keys = checked(content, settings={"timestamp_column": "t"}, **options).keys
    return [to_datetime(each).replace(tzinfo=None).isoformat(" ") for each in keys["time"]]
