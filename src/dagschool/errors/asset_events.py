"""What `send_events` refuses."""

from dagschool.errors import CourseError, ModelLimit
from dagschool.i18n import N_


class NotScheduledOnAssets(CourseError, ValueError):
    message = N_("`send_events` needs a Dag that only assets start. The schedule of `{dag_id}` is a `{timetable}`.")


class IndirectAsset(ModelLimit, ValueError):
    message = N_("`send_events` does not cover `AssetAlias` or `Asset.ref`. Use `Asset` in the schedule.")


class NotAnEvent(CourseError, ValueError):
    message = N_('`{event}` is not an asset event. Write an `Asset`, or a pair such as `(sales, "2025-01-06")`.')


class TooManyEvents(CourseError, ValueError):
    message = N_("`send_events` takes at most {limit} events.")
