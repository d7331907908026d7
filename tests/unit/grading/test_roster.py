import pytest

from core.base.errors import Refusal
from core.grading.roster import read_roster
from linsep.limits import Limits

NAMES, ADDRESSES = ["Zoë Løv", "Bo King"], ["a@example.edu", "b@example.edu"]


def students(text, column=None):
    return read_roster(text.encode(), column, Limits()).students


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Zoë Løv\nBo King\n", NAMES),
        ("Zoë  Løv \r\n\r\nBo King", NAMES),
        ("Name\nZoë Løv\nBo King\n", NAMES),
        ("Full name\nZoë Løv\nBo King\n", NAMES),
        ("Students\nZoë Løv\nBo King\n", NAMES),
        ("last_name,first_name\nLøv,Zoë\nKing,Bo\n", NAMES),
        ('Name\n"Løv, Zoë"\n"King, Bo"\n', ["Løv, Zoë", "King, Bo"]),
        (
            "Al\nBo King\nCy de la Rue\nDi Sum\nSum",
            ["Al", "Bo King", "Cy de la Rue", "Di Sum", "Sum"],
        ),
        ("ada", ["ada"]),
        ("A@example.edu\nb@example.edu\n", ADDRESSES),
        ("Adresse\nA@example.edu\nb@example.edu\n", ADDRESSES),
        ("Zoë Løv <a@example.edu>\nBo King <b@example.edu>\n", ADDRESSES),
        ("Zoë Løv,a@example.edu\nBo King,b@example.edu\n", ADDRESSES),
        ("Vorname;Nachname;Mail\nZoë;Løv;a@example.edu\nBo;King;b@example.edu\n", ADDRESSES),
    ],
)
def test_a_class_list_as_people_type_it(text, expected):
    assert list(students(text)) == expected


def test_a_canvas_export_that_was_saved_again():
    text = 'ID,SIS Login ID,Student\n,,Points Possible\n11.0,zoe,"Løv, Zoë"\n12.0,bo,"King, Bo"\n'
    assert students(text) == {
        "zoe": {"id": "11", "login": "zoe", "name": "Løv, Zoë"},
        "bo": {"id": "12", "login": "bo", "name": "King, Bo"},
    }
    assert list(students(text, "id")) == ["11", "12"]


def test_a_last_row_that_is_taken_for_a_footer_is_reported():
    roster = read_roster(b"Name,Email\nA,a@example.edu\nB,\n", None, Limits())
    assert roster.notes == ["row 3 ('B'), below the data, was left out"]


def test_a_login_still_names_students_beside_an_unknown_column_of_addresses():
    assert list(students("Login,Tutor\nzoe,t@example.edu\nbo,u@example.edu\n")) == ["zoe", "bo"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Løv, Zoë\nKing, Bo\n", "a heading for each column"),
        ("Name\nLøv, Zoë\nKing, Bo\n", "a heading for each column"),
        ("Name,Email\nB,\nA,a@example.edu\n", "line 2 needs a name"),
        ("a@example.edu\nA@example.edu\n", "line 2 repeats"),
        ("#  \n;", "lists no students"),
    ],
)
def test_a_doubtful_list_is_refused_with_its_cause(text, cause):
    with pytest.raises(Refusal, match=cause):
        students(text)
