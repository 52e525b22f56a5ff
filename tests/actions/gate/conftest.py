from tests.support.team import released, team

__all__ = ["released", "team"]
