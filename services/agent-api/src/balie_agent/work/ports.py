from balie_kit.work.ports import Chore, Claimed, Wake, WorkQueue

__all__ = ["Chore", "Claimed", "Wake", "WorkQueue"]
