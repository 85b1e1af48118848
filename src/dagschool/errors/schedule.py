"""What can be wrong with a schedule, a zone or a date."""

from dagschool.errors import CourseError, ModelLimit
from dagschool.i18n import N_


class ScheduleError(CourseError, ValueError):
    """The model cannot answer for this input."""


class BadCron(ScheduleError):
    message = N_(
        "`{cron}` is not a schedule. A cron string has five fields, separated by spaces: minute, hour, day of month,"
        " month and day of week, as in `0 2 * * *`. A preset such as `@daily` works too."
    )


class BadCronField(ScheduleError):
    message = N_("In `{cron}`, field {position} cannot be `{field}`. It takes values in `{allowed}`.")


class NeverFires(ScheduleError):
    message = N_("`{cron}` never fires: the calendar has no such day. Check the day of month against the month.")


class NotModelled(ScheduleError, ModelLimit):
    message = N_(
        "The model does not cover the schedule `{schedule}`. It covers cron with no year and no random field, "
        "presets other than `@continuous`, a `timedelta` or `relativedelta` that has a length, `None`, and "
        "Airflow's time-based timetables."
    )


class DeltaNotPositive(ScheduleError):
    message = N_("The time between runs must be more than zero, not `{delta}`.")


class UnknownZone(ScheduleError):
    message = N_("There is no time zone `{zone}`. Write a region and a city, as in `{example}`.")


class NoZone(ScheduleError):
    message = N_(
        "The date `{moment}` has no time zone, so it could mean many moments. Give it one, as in"
        ' `pendulum.datetime(2025, 1, 1, tz="Asia/Seoul")`.'
    )


class BadDate(ScheduleError):
    message = N_("`{text}` is not a date. Write the year first, as in `2025-01-31` or `2025-01-31 14:30`.")


class OutOfCalendar(ScheduleError):
    message = N_("The model works with dates from the year {first} to the year {last}. These go outside that range.")


class NoStartDate(ScheduleError):
    message = N_("This schedule needs a `start_date`. You can leave it out only on Airflow 3 with `catchup=False`.")


class BadInterval(ScheduleError):
    message = N_(
        "`interval` must be a `timedelta` or `relativedelta` that is not negative. Only a trigger timetable takes it."
    )


class BackwardRange(ScheduleError):
    message = N_("The range ends before it begins: `{first}` is later than `{last}`.")


class NoBackfill(ScheduleError):
    message = N_("Airflow 3 backfills only a schedule that repeats, and `{schedule}` does not.")


class TooManyRuns(ScheduleError):
    message = N_("The model handles from 0 to {limit} runs at a time. Ask for fewer runs or a shorter period.")


class EmptyZone(ScheduleError):
    message = N_("The time zone is empty. Type one, such as `Asia/Seoul` or `UTC`.")


class NotADag(ScheduleError):
    message = N_(
        "A Dag is needed here, but this is a `{given}`. If you wrote a function with `@dag`, call it and pass the"
        " result."
    )


class AssetSchedule(ScheduleError):
    message = N_(
        "This Dag's runs depend on asset events (`{name}`). The schedule model covers only schedules that depend "
        "on time alone."
    )


class CustomTimetable(ScheduleError, ModelLimit):
    message = N_(
        "`{name}` is a custom timetable with code of its own. The model covers only the timetables that come with"
        " Airflow."
    )


class NotAPendulumZone(ScheduleError):
    message = N_(
        "Airflow does not accept `{zone}` as a timetable's time zone. Give an exact name such as `Asia/Seoul`, or"
        " a zone made by `pendulum.timezone`."
    )


class TimetableSaysItAll(ScheduleError):
    message = N_(
        "A timetable object already sets the kind of timetable and the interval. Leave out `timetable=` and "
        "`interval=`."
    )


class NotOnAirflow2(ScheduleError, ModelLimit):
    message = N_("The model cannot say what `{name}` does on Airflow 2.11.2. Ask about this Dag on Airflow 3.")


class CatchupUnknown(ScheduleError, ModelLimit):
    message = N_(
        "The model cannot tell whether the code of `{dag}` sets `catchup=False` or leaves it out, which on "
        "Airflow 2 means `True`. Pass `catchup=False` or `catchup=True` to `from_dag`."
    )


class OffsetTooLarge(ScheduleError, ModelLimit):
    message = N_("The model covers a `run_offset` of at most {limit} in either direction.")


class IntervalHidesRuns(ScheduleError, ModelLimit):
    message = N_(
        "In this `MultipleCronTriggerTimetable`, `interval` is at least as long as the time between two of its "
        "crons. With `catchup=False` Airflow can then drop runs, depending on when it parses the file, so the "
        "model cannot list them. Shorten `interval` or set `catchup=True`."
    )


class RepeatedDate(ScheduleError):
    message = N_(
        "This schedule gives two runs the logical date `{date}`, because months differ in length. Airflow does "
        "not create the second run. Write `interval` in days."
    )


class ClashNotModelled(ScheduleError, ModelLimit):
    message = N_(
        "After this change, Airflow plans a run whose logical date is already taken, near `{date}`. What it does "
        "next depends on the scheduler's timing, which the model does not cover."
    )


class ChangeOnAirflow2(ScheduleError, ModelLimit):
    message = N_("The model covers a change of schedule only on Airflow 3.")


class NoHistory(ScheduleError):
    message = N_(
        "The old schedule has no start date, so the model cannot tell which runs exist. Pass `unpaused=`, or the "
        "last run in place of the schedule."
    )


class EmptySchedule(ScheduleError):
    message = N_(
        "The schedule is empty. Type a cron string such as `0 2 * * *`, a preset such as `@daily`, or a length "
        "such as `6h`."
    )


class EmptyDate(ScheduleError):
    message = N_("A date is empty. Type one, such as `2025-01-31` or `2025-01-31 14:30`.")


class NoSuchDay(ScheduleError):
    message = N_("`{text}` is not on the calendar. The last day of that month is `{last}`.")


class DateOutOfRange(ScheduleError):
    message = N_(
        "`{text}` has a month, a day or a time that does not exist. The order is year, month, day, as in "
        "`2025-01-31 14:30`."
    )


class OffsetAsZone(ScheduleError):
    message = N_(
        "`{zone}` is an offset from UTC, not the name of a time zone. Write the zone of your city. `{example}` "
        "has that offset in January."
    )


class CityAsZone(ScheduleError):
    message = N_("Airflow names time zones in English. For this city, write `{example}`.")


class PartitionGoesBack(ScheduleError, ModelLimit):
    message = N_(
        "The new schedule's first partition may be earlier than the old schedule's last one, `{key}`. Airflow can"
        " then create the same run again each time it parses the file, which the model does not cover."
    )
