"""Whether a student may run the lectures' examples now, and how many they have run."""

from sqlalchemy import func, select

from store.database import Database, Now
from store.grading import assignments, copies, courses, students
from store.grading.tables import Course
from store.keys import Caller
from store.tables import UNFINISHED, Job

DAY = 24 * 3600


def why_not(database: Database, caller: Caller) -> str | None:
    """A job could answer a question, so none runs while the student can still earn credit."""
    allowing = select(Course.id).where(
        Course.allows_examples, courses.reached_by(caller, Course.id)
    )
    with database.read() as connection:
        if not caller.student_id or not (course_id := connection.scalar(allowing)):
            return "a student's key runs no jobs, unless the course allows the lectures' examples"
        for found in assignments.of_course(connection, course_id):
            if found.outline.is_open(found.now) and not found.outline.terms().is_practice:
                student = students.find(connection, found.course, caller.student_id)
                terms = copies.terms(connection, found, copies.find(connection, found, student))
                if not terms.is_closed(found.now):
                    return f"the examples are off while “{found.outline.title}” is open"
    return None


def usage(database: Database, caller: Caller) -> tuple[int, int]:
    """How many of the key's jobs have not ended, and how many it has made in the last day."""
    counts = select(
        func.count().filter(Job.status.in_(UNFINISHED)),
        func.count().filter(Job.created_at > Now() - DAY),
    ).where(Job.key_id == caller.id, Job.expires_at.is_(None))
    with database.read() as connection:
        waiting, today = connection.execute(counts).one()
    return waiting, today
