"""How a problem is to be solved, whatever its model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ...config.errors import InputError, suggestion
from ...estimators.fitting.fit import Fit, Problem
from ...estimators.fitting.likelihood import most_probable
from ...estimators.fitting.parameters import Parameter
from ...estimators.fitting.squares import fewest_squares

MIN_TRIALS = 10
S_PER_TRIAL = 0.001  # of one fit, roughly
FAINT = 0.01  # the priors' weight where they only keep the search finite


@dataclass(frozen=True)
class Method:
    least_squares: bool = False
    group_mean: bool = False  # which implies least squares
    fix: Mapping[str, float] = field(default_factory=dict)
    free: Sequence[str] = ()  # of the parameters that are held by default
    without_priors: bool = False

    @property
    def is_squares(self) -> bool:
        return self.least_squares or self.group_mean

    def solve(self, problem: Problem) -> Fit:
        space = problem.space(self.fix, self.free)
        if self.is_squares:
            return fewest_squares(problem, space)
        return most_probable(problem, space, FAINT if self.without_priors else 1.0)

    def require_among(self, parameters: Sequence[Parameter]) -> None:
        known = {parameter.name: parameter for parameter in parameters}
        for option, names in (("--fix", self.fix), ("--free", self.free)):
            for name in names:
                if name not in known:
                    hint = suggestion(name, [*known], "parameters")
                    raise InputError(f"{option} {name}: is no parameter of these models. {hint}")
        for name, value in self.fix.items():
            if not known[name].allows(value):
                raise InputError(
                    f"--fix {name}={value:g}: is out of range. Noises are not negative, shares and "
                    "rates lie between 0 and 1, and a_v, a_p and a_y are below 1."
                )


LIKELIHOOD = Method()
