"""The typed options that the commands on scripts share, from what was parsed."""

from argparse import Namespace

from perfrepro.cli.arguments.sandbox import sandbox_from
from perfrepro.engine.host.gpu import choose_device
from perfrepro.model.case import default_margin
from perfrepro.model.conditions import Conditions
from perfrepro.steps.session import Criterion, Options


def options_from(arguments: Namespace, elsewhere: bool = False) -> Options:
    """With `elsewhere`, other machines measure, and this one's hardware says nothing."""
    conditions = Conditions(
        (arguments.device or "cuda") if elsewhere else choose_device(arguments.device),
        "faithful",
        arguments.threads,
        tuple(arguments.pass_variables or ()),
        arguments.busy_limit or Conditions.busy_limit,
        sandbox_from(arguments),
    )
    timeout = getattr(arguments, "timeout", 0)  # a case has its own
    whole = getattr(arguments, "whole", False)
    return Options(conditions, arguments.out, timeout, arguments.budget * 60, whole)


def criterion_from(arguments: Namespace) -> Criterion:
    margin = arguments.margin or default_margin(arguments.metric)
    return Criterion(margin, arguments.figure or None, arguments.higher_is_better, arguments.metric)
