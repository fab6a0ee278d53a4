"""What reading and writing tasks share."""

from pyspark import TaskContext

from .. import set_threads


def enter_task() -> TaskContext:
    """Keeps the engine to the cores that Spark gave this task, and returns the task."""
    task = TaskContext.get()
    assert task, "only a task reads or writes"
    set_threads(max(1, int(task.cpus())))
    return task
