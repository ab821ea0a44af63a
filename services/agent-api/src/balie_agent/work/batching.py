from balie_kit.work.batching import Batcher

__all__ = ["Batcher"]
