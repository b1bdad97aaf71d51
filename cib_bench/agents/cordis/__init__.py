"""Real Cordis, as an engine for the lifecycle suite."""

from cib_bench.agents.cordis.engine import cordis_engine

__all__ = ["cordis_engine"]
