"""What a running task asks of Airflow, answered from memory."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from dagschool.errors.running import RequestNotCovered

# These only report something to Airflow, and the task does not read the answer.
REPORTS = {"SucceedTask", "TaskState", "RetryTask", "RescheduleTask", "DeferTask", "SetExecutionTimeout", "MaskSecret"}


@dataclass(frozen=True)
class Triggered:
    """A run that a `TriggerDagRunOperator` asked for."""

    dag_id: str
    logical_date: datetime | None
    conf: dict[str, Any] | None
    run_id: str


@dataclass
class Supervisor:
    variables: Mapping[str, str] = field(default_factory=dict)
    variables_read: list[str] = field(default_factory=list)
    xcoms: dict[tuple[str, str], Any] = field(default_factory=dict)  # By task id and key, as JSON.
    rendered: dict[str, Any] = field(default_factory=dict)  # The templates of the task that ran last.
    task_state: dict[str, Any] = field(default_factory=dict)  # What the running task keeps between its tries.
    run: tuple[str, str] | None = None  # The ids of the Dag and of the run.
    states: dict[str, str | None] = field(default_factory=dict)  # Of that run's tasks.
    skipped: set[str] = field(default_factory=set)
    triggered: list[Triggered] = field(default_factory=list)
    refused: RequestNotCovered | None = None  # Kept here, since the task or Airflow may swallow the exception.

    def send(self, msg: Any) -> Any:
        from airflow.sdk.exceptions import ErrorType
        from airflow.sdk.execution_time import comms

        match kind := type(msg).__name__:
            case "SetXCom":
                self.xcoms[msg.task_id, msg.key] = msg.value
            case "GetXCom":
                return comms.XComResult(key=msg.key, value=self.xcoms.get((msg.task_id, msg.key)))
            case "GetXComSequenceSlice":
                key = msg.task_id, msg.key
                return comms.XComSequenceSliceResult(root=[self.xcoms[key]] if key in self.xcoms else [])
            case "GetVariable":
                self.variables_read.append(msg.key)
                if msg.key not in self.variables:
                    return comms.ErrorResponse(error=ErrorType.VARIABLE_NOT_FOUND)
                return comms.VariableResult(key=msg.key, value=self.variables[msg.key])
            case "SetRenderedFields":
                self.rendered = msg.rendered_fields
            case "SkipDownstreamTasks":
                self.skipped |= {task if isinstance(task, str) else task[0] for task in msg.tasks}
            case "TriggerDagRun":
                self.triggered.append(Triggered(msg.dag_id, msg.logical_date, msg.conf, msg.run_id))
            case "GetDRCount" if msg.run_ids and not msg.states:  # Whether the run that it will trigger exists.
                return comms.DRCount(count=0)
            case "GetTaskStates" if self._is_about_this_run(msg):
                states = {name: state for name, state in self.states.items() if name in (msg.task_ids or self.states)}
                return comms.TaskStatesResult(task_states={msg.run_ids[0]: states} if states else {})
            case "SetTaskStateStore":
                self.task_state[msg.key] = msg.value
            case "GetTaskStateStore":
                if msg.key not in self.task_state:
                    return comms.ErrorResponse(error=ErrorType.TASK_STORE_NOT_FOUND)
                return comms.TaskStateStoreResult(value=self.task_state[msg.key])
            case "ValidateInletsAndOutlets":
                return comms.InactiveAssetsResult(inactive_assets=[])
            case _ if kind not in REPORTS:
                self.refused = RequestNotCovered(request=kind)
                raise self.refused
        return None

    def _is_about_this_run(self, msg: Any) -> bool:
        has_other_filters = msg.task_group_id or msg.logical_dates or msg.map_index is not None
        return (msg.dag_id, *(msg.run_ids or ())) == self.run and not has_other_filters

    def check(self) -> None:
        if self.refused:
            raise self.refused
