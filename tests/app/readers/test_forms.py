import io
import re

import polars as pl
import pytest
import xlsxwriter

from models.errors import BadInput, TooLarge
from tests.app.readers.reading import checked, features, times

CLEAN = "amount,country,ok\n1201.5,NA,true\n-3.25,Côte,false\n,DE,true\n7,DE,false\n"
EXPECTED = {
    "amount": [1201.5, -3.25, None, 7],
    "country": ["na", "côte", "de", "de"],
    "ok": [1, 0, 1, 0],
}

SAME = {
    "clean": CLEAN,
    "crlf and a mark": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "german": "amount;country;ok\n1.201,5;NA;yes\n-3,25;Côte;No\nn/a;DE;YES\n7;de ;no\n",
    "accounting": "amount,country,ok\n"
    '"$1,201.50",NA,Y\n(3.25),Co\u0302te,N\n#N/A,DE,Y\n$7.00,DE,N\n',
    "spaces": " Amount , Country, OK\n"
    ' 1 201.5, "NA", True\n3.25-, "Côte", False\n , "DE", 1\n7, "DE", 0\n',
    "titles": "Payments, March\n\nExported:,today\n"
    + CLEAN.replace("\n,DE", "\n\n  \n,,\n,DE")
    + ",,\n",
    "excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "pandas index": "".join(
        f"{index},{line}\n" for index, line in zip(["", 5, 2, 9, 4], CLEAN.split(), strict=True)
    ),
    "trailing separator": CLEAN.replace("e\n", "e,\n"),
    "stray text": CLEAN.replace("\n,DE", "\napprox. 5,DE"),
}


@pytest.mark.parametrize("name", SAME)
def test_an_ordinary_file_reads_like_a_clean_one(name):
    assert features(SAME[name]) == EXPECTED


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (
            'x,y\n7,a\n"1,201",b\n',
            "Row 2, column 'x': '1,201' can be read as two numbers. Set decimal",
        ),
        ("x;y\n1.201;a\n", "two numbers"),
        ("x,y\n1,2\n3,4,5\n6,7\n", "Row 2 has 3 cells, but the header has 2"),
        ("x,y\n1,2\n3\n6,7\n", "Row 2 has 1 cells"),
        ('x,y\n1,"open\n2,b\n', "never closed"),
        ('x,y,z\n1,"a,2\n3,b,4\n5,"c,6\n', "Row 1, column 'y': a quote is never closed"),
        ("shop,y\nTotal,6\na,2\nb,4\n", "Row 1 is a row of totals"),
        ("x,x\n1,2\n", "'x' more than once"),
        ("0.5,1.5\n2.5,0.1\n", "should be the header"),
        ("x,y\nkg,bar\n1,2\n3,4\n", "row of units"),
        ("shop,y\na,2\nb,4\nTotal,6\n", "row of totals"),
        (
            "x\n" + "".join(f"{each}.5 kg\n" for each in range(30)),
            "Row 1, column 'x': '0.5 kg' is not a number",
        ),
        (CLEAN.encode("cp1252"), "charset=windows-1252"),
        (CLEAN.encode("utf-16-le").replace(b"\xf4", b"o"), "charset=utf-16le"),
    ],
)
def test_an_ambiguous_or_broken_file_gets_a_message(content, named):
    with pytest.raises(BadInput, match=re.escape(named)):
        features(content)


def test_options_and_other_columns_settle_what_is_ambiguous():
    assert features('x,y\n"1,201",a\n', decimal=",")["x"] == [1.201]
    assert features('x,y\n"1,201",a\n', decimal=".")["x"] == [1201]
    assert features("x;y\n1.201;0,5\n")["x"] == [1201]
    mixed = '[{"x": 764.5, "y": "0,5"}, {"x": "2.018", "y": "1,5"}]'
    assert features(mixed, "a.json")["x"] == [764.5, 2018]
    assert features("x,y\n1.201,7\n")["x"] == [1.201]
    assert features(CLEAN.encode("cp1252"), charset="windows-1252") == EXPECTED
    assert features('[{"x": 1.201}, {"x": "2,5"}, {"x": "3,5"}]', "a.json")["x"] == [
        1.201,
        2.5,
        3.5,
    ]


def test_headers_that_do_not_span_their_rows():
    assert features("amount\n1,26\n7\n2,5\n") == {"amount": [1.26, 7, 2.5]}
    assert features("color,shape,\nblue,square,b\nred,round,c\n")["color"] == ["blue", "red"]


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("ip", [f"192.168.1.{each % 30}" for each in range(90)], "category"),
        ("country", ["NO"] * 97 + ["SE"] * 3, "category"),
        (
            "flow",
            [*(each + 0.5 for each in range(95)), "Scan Off", "Pt Created", "Over", "Under", "Set"],
            "number",
        ),
        ("air_quality_index", [each * 7 % 90 for each in range(100)], "number"),
        ("lifetime_value", [45_000 + each * 7 % 90 for each in range(100)], "number"),
        ("revenue", [9_000 - each * each for each in range(90)], "number"),
        ("created_at", [1_709_301_900 + each * 7 % 90 for each in range(100)], None),
    ],
)
def test_types_are_judged_as_a_person_would(name, cells, expected):
    [column] = checked("\n".join(map(str, [name, *cells]))).detector.columns
    assert (column.type if column.role == "feature" else None) == expected


def test_codes_stay_codes_and_names_may_differ_by_case_alone():
    found = checked(
        "zip,plant,b,B,brand\n98101,007,1,3,Esso\n10001,120,2,4,Esso\n10001,007,9,1,Total\n"
    )
    assert [each.type for each in found.detector.columns] == [
        "category",
        "category",
        "number",
        "number",
        "category",
    ]
    assert found.reader.read(found.detector.columns[1]).to_list() == ["007", "120", "007"]


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        (["2024-03-01T14:05:00Z", "2024-03-13T01:00:00.000+01:00"], {}),
        (["2024-03-01 14:05", "2024/03/13"], {}),
        (["01/03/2024 14:05", "13/03/2024 00:00"], {}),
        (["3/1/24 2:05 PM", "3/13/24 12:00:00 AM"], {}),
        (["01.03.2024 15:05:00", "13.03.2024 01:00:00"], {"timezone": "Europe/Berlin"}),
        (["1 Mar 2024 14:05", "March 13, 2024 00:00 UTC"], {}),
        (["20240301T140500Z", "20240313T000000Z"], {}),
        (["24-03-01 14:05", "24-03-13 00:00"], {"date_format": "%y-%m-%d"}),
        (["1709301900", "1710288000000"], {}),
        (["45352.58680555556", "45364"], {"date_format": "excel"}),
        (["20240301140500", "20240313000000"], {"date_format": "%Y%m%d%H%M%S"}),
    ],
)
def test_times_as_people_write_them(cells, options):
    assert times(cells, **options) == ["2024-03-01 14:05:00", "2024-03-13 00:00:00"]


@pytest.mark.parametrize(
    ("cells", "named"),
    [
        (["01/03/2024 10:00"], "two dates. Set date_format"),
        (["45352.5"], "Set date_format to 'excel'"),
        (["202403011405"], "Set date_format to '%Y%m%d%H%M'"),
        (["24-03-01 10:00"], "year first or last"),
        (["2024-03-01", "soon"], "Row 2, column 't': 'soon' is not a time"),
        (["13/01/2024", "01/13/2024"], "Row 2"),
        (["2024-03-01", "7"], "Row 2"),
        (["2024-03-01", ""], "blank"),
    ],
)
def test_times_that_cannot_be_read_for_sure(cells, named):
    with pytest.raises(BadInput, match=re.escape(named)):
        times(cells)


def test_date_format_and_the_hour_that_comes_twice():
    assert times(["01/03/2024 10:00"], date_format="%m/%d/%Y") == ["2024-01-03 10:00:00"]
    local = [f"2024-10-27 {each}" for each in ("01:30", "02:30", "02:30", "03:30")]
    in_utc = ["2024-10-26 23:30:00", *(f"2024-10-27 0{hour}:30:00" for hour in range(3))]
    assert times(local, timezone="Europe/Berlin") == in_utc
    assert times(local[::-1], timezone="Europe/Berlin") == in_utc[::-1]


def test_a_time_beyond_any_calendar_is_a_gap():
    buffer, noon = io.BytesIO(), 1_709_294_400_000_000
    pl.DataFrame({"at": pl.Series([noon, 2**63 - 1]).cast(pl.Datetime("us"))}).write_parquet(buffer)
    assert features(buffer.getvalue(), "a.parquet") == {"at": [noon, None]}


def workbook(**sheets):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        for name, cells in sheets.items():
            sheet = book.add_worksheet(name)
            for place, value in cells.items():
                sheet.write(place, value)
    return buffer.getvalue()


def test_workbooks_with_notes_titles_and_a_stray_cell():
    data = {"B1": "Report", "B3": "x", "C3": 2024, "B4": 1.201, "C4": 5, "B5": "n/a", "C5": 6}
    book = workbook(
        notes={"A1": "Read me"}, data=data, more={"A1": "z", "B1": "w", "A2": 1, "B2": 2}
    )
    assert features(book, "a.xlsx") == {"x": [1.201, None], "2024": [5, 6]}
    assert features(book, "a.xlsx", sheet="more") == {"z": [1], "w": [2]}
    with pytest.raises(TooLarge, match="stray cells"):
        features(workbook(data=data | {"XFD1000000": "oops"}), "a.xlsx")
