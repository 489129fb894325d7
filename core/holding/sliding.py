"""Quick seats for props that are being dragged. Auto's and Settle's own are too slow for that."""

from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.rows import rows_of
from ..seating.mounting.mounts import mount_at
from ..seating.mounting.targets import boxes_of, with_walls
from ..seating.props import Props, Seats, Site
from ..seating.seater import seat_by_rule
from ..seating.settings import AUTO_CONTACT, KEEPS_HEIGHT, ORIGIN, REST, SINK
from ..seating.shape.shapes import Shapes
from ..seating.stacking import Pile, Refusals, Ties, no_objections
from ..steps import Steps, run_steps
from ..tolerances import DEFAULT_TOLERANCE
from .dressing import findings_of, needs_survey, riders_of
from .workplace import ground_site


class QuickSeating(NamedTuple):
    site: Site
    props: Props  # with plain contacts; shapeless if they are in the site, or carry nothing
    ties: Ties  # among the props that are dragged
    can_hang: bool  # a house or a tree that is dragged up a cliff still stands


def quick_seating(site: Site, shapes: Shapes, props: Props, free: Flags) -> Steps[QuickSeating]:
    """What is planted sinks, and what is loose lies along the ground."""
    count = len(free)
    is_surveyed = needs_survey(props.rule) & free
    if not (is_surveyed | (free & (props.rule["contact"] == AUTO_CONTACT))).any():
        return QuickSeating(site, props, Ties(np.full(count, -1), np.zeros(count, bool)), True)
    findings = yield from findings_of(site, shapes, props, free, DEFAULT_TOLERANCE * site.metre)
    level, landscape = findings.level, findings.landscape
    forms = rows_of(level.forms, slice(count))
    holder = findings.survey.holder[:count]
    rides = riders_of(findings)[:count] & level.free[holder] & free

    rules = props.rule.copy()
    is_planted = forms.is_planted & (rules["contact"] == AUTO_CONTACT)
    hovers = is_surveyed & (rules["pin_hold"] == KEEPS_HEIGHT)
    rules["contact"][is_surveyed] = np.where(is_planted, SINK, REST)[is_surveyed]
    rules["align"][is_surveyed] = ~(is_planted | hovers)[is_surveyed]
    rules["offset"][is_surveyed] = (rules["pin_height"] * hovers)[is_surveyed]
    rules["contact"][hovers] = ORIGIN

    landscape = landscape._replace(is_ground=landscape.is_ground & ~level.free)
    carries_nothing = landscape.is_backdrop[:count]
    shape = np.where((carries_nothing | forms.is_tuft) & ~free, -1, props.shape)
    return QuickSeating(
        ground_site(level, landscape),
        props._replace(rule=rules, shape=shape),
        Ties(np.where(rides, holder, -1), rides),
        not (free & (forms.has_crown | forms.is_large & forms.is_bulky)).any(),
    )


def carried_by(
    site: Site, shapes: Shapes, props: Props, free: Flags, chosen: Flags
) -> Steps[Flags]:
    """Which of the `free` props are `chosen`, or ride on one that is."""
    findings = yield from findings_of(site, shapes, props, free, DEFAULT_TOLERANCE * site.metre)
    holder = np.where(riders_of(findings), findings.survey.holder, -1)
    goes_along = np.zeros(len(holder) + 1, bool)
    goes_along[: len(chosen)] = chosen
    while (more := goes_along[holder] & ~goes_along[:-1]).any():
        goes_along[:-1] |= more
    return goes_along[: len(chosen)]


def quick_seats(quick: QuickSeating, shapes: Shapes, free: Flags) -> Seats:
    return run_steps(
        seat_by_rule(quick.site, shapes, quick.props, free, None, ties=quick.ties)
    ).seats


def mounted_seats(
    quick: QuickSeating, shapes: Shapes, free: Flags, point: Floats, normal: Floats
) -> Seats:
    """The middle of the props goes to a `point` (3,) of a wall or a ceiling with that `normal`."""
    props = quick.props._replace(rule=quick.props.rule.copy())
    props.rule["stack"] = False
    pile = Pile(shapes, props, free & ~quick.ties.rides, quick.ties)
    run_steps(pile.run(_Mounter(quick, free, point, normal), no_objections))
    return pile.seats


class _Mounter(NamedTuple):
    """A `Placer`."""

    quick: QuickSeating
    free: Flags
    point: Floats
    normal: Floats

    def place(self, pile: Pile, rows: Ints) -> tuple[Seats, Refusals]:
        props = self.quick.props
        is_there = ~self.free
        is_there[rows] = True
        there = props._replace(shape=np.where(is_there, props.shape, -1))
        site, ranked = with_walls(self.quick.site, pile.shapes, there, rows)
        own = rows_of(ranked, rows)
        own.rule["contact"], own.rule["align"], own.rule["offset"] = REST, 1, 0
        centres = boxes_of(pile.shapes, own).centre
        spread = centres - centres.mean(0)
        spread -= np.outer(spread @ self.normal, self.normal)
        return mount_at(site, pile.shapes, own, self.point + spread, self.normal), {}

    def clashes(self, pile: Pile, rows: Ints) -> Ints:
        return rows[:0]

    def weights(self, rows: Ints) -> Ints:
        return np.zeros(len(rows), np.intp)
