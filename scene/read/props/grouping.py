"""From the objects that a caller gave to what counts as one prop, by each one's `grouping`."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from bpy.types import Object

from ....core.seating.settings import Settings
from ...settings.rules import Holder, Rulebook, RuleError
from ...write.modifier.records import seated_grouping
from ..terrain.scatter import has_nodes, has_particles
from .hierarchy import Hierarchy, is_grouping_empty

Adjust = Callable[[Object, Settings], Settings]

_CHILDREN_OF_ISLANDS = (
    "its children would not follow its parts; join them to it, or leave its grouping at hierarchy"
)


def as_whole_objects(_obj: Object, settings: Settings) -> Settings:
    """For work that takes hold of objects, and not of the props inside them."""
    is_inner = settings.grouping in ("islands", "instances")
    return replace(settings, grouping="hierarchy") if is_inner else settings


def buildings_in(root: Object, hierarchy: Hierarchy, rulebook: Rulebook) -> list[Object]:
    """For grading: the children of an empty whose rule opens it, or else the object itself."""
    children = hierarchy.children(root) if is_grouping_empty(root) else []
    if children and rulebook.readable_settings_for(root).grouping == "children":
        return [obj for obj in children if not rulebook.ignores(obj)]
    return [root]


@dataclass
class Groups:
    """`roots` are props as a whole. The props of `containers` are inside them."""

    roots: list[Object] = field(default_factory=list)
    settings: list[Settings] = field(default_factory=list)  # of each root
    companions: dict[int, list[Object]] = field(default_factory=dict)  # by root's position
    skipped: dict[int, str] = field(default_factory=dict)
    containers: dict[Object, Settings] = field(default_factory=dict)


class Grouper:
    def __init__(
        self, hierarchy: Hierarchy, rulebook: Rulebook, adjust: Adjust, unmovable: dict[Object, str]
    ) -> None:
        """`unmovable` has a reason for each object that must stay where it is."""
        self._hierarchy = hierarchy
        self._rulebook = rulebook
        self._adjust = adjust
        self._unmovable = dict(unmovable)
        self._faulty: dict[Object, str] = {}

    def group(self, objects: list[Object]) -> Groups:
        settings = self._settled(objects)
        special = {obj: own for obj, own in settings.items() if own.grouping != "hierarchy"}
        if any(own.grouping == "children" for own in special.values()):
            self._open_grouping_empties(settings)
            special = {obj: own for obj, own in settings.items() if own.grouping != "hierarchy"}
        for obj, own in special.items():
            if own.grouping == "islands" and obj.type == "MESH" and self._hierarchy.children(obj):
                self._faulty.setdefault(obj, _CHILDREN_OF_ISLANDS)
        containers = {obj for obj, own in special.items() if self._holds_props(obj, own)}
        reasons = self._faulty | self._unmovable
        groups = Groups()
        together: dict[Holder | None, list[Object]] = defaultdict(list)
        topmost = self._hierarchy.topmost(list(settings), {*self._unmovable, *containers})
        if not special and len(topmost) == len(settings) and settings.keys().isdisjoint(reasons):
            return Groups(topmost, list(settings.values()))  # as most calls are, and quickly
        for obj in topmost:
            if obj in containers:
                groups.containers[obj] = settings[obj]
            elif settings[obj].grouping == "together" and obj not in reasons:
                together[self._rulebook.setter_of(obj, "grouping")].append(obj)
            else:
                if obj in reasons:
                    groups.skipped[len(groups.roots)] = reasons[obj]
                groups.roots.append(obj)
                groups.settings.append(settings[obj])
        for members in together.values():
            # The lowest leads, since its origin and its rule are the likeliest to be meant.
            leader = min(
                members, key=lambda obj: (round(obj.matrix_world.translation.z, 3), obj.name)
            )
            groups.companions[len(groups.roots)] = [obj for obj in members if obj != leader]
            groups.roots.append(leader)
            groups.settings.append(settings[leader])
        return groups

    def _settled(self, objects: list[Object]) -> dict[Object, Settings]:
        """Without the objects that are to be ignored."""
        found = {}
        for obj in objects:
            try:
                own = self._rulebook.settings_for(obj)
            except RuleError as error:
                self._faulty[obj] = error.reason
                own = self._rulebook.readable_settings_for(obj)
            if obj.modifiers and own.grouping == "hierarchy":
                own = self._as_last_seated(obj, own)
            if not own.ignore and not (own := self._adjust(obj, own)).ignore:
                found[obj] = own
        return found

    def _as_last_seated(self, obj: Object, settings: Settings) -> Settings:
        """What was seated by instances or islands stays so, unless a rule says otherwise."""
        grouping = seated_grouping(obj)
        if grouping and not self._rulebook.setter_of(obj, "grouping"):
            return replace(settings, grouping=grouping)
        return settings

    def _open_grouping_empties(self, settings: dict[Object, Settings]) -> None:
        """Such an empty gives way to its children, which take its settings if they have no rule.

        An empty among those is one thing, unless its own rule or `adjust` opens it too.
        """
        asking = [obj for obj, own in settings.items() if own.grouping == "children"]
        pending = self._hierarchy.topmost(asking, staying=set())
        while pending:
            empty = pending.pop()
            children = self._hierarchy.children(empty)
            if not (children and is_grouping_empty(empty)):
                continue
            inherited = settings.pop(empty)
            for child, own in self._settled(children).items():
                settings[child] = own if self._rulebook.has_rule(child) else inherited
                is_by_rule = self._rulebook.readable_settings_for(child).grouping == "children"
                is_own_rule = self._rulebook.setter_of(child, "grouping") == child
                if own.grouping == "children" and (is_own_rule or not is_by_rule):
                    pending.append(child)

    def _holds_props(self, obj: Object, settings: Settings) -> bool:
        if settings.grouping == "instances":
            return obj not in self._faulty and (has_nodes(obj) or has_particles(obj))
        is_free = obj not in self._unmovable and obj not in self._faulty
        return settings.grouping == "islands" and obj.type == "MESH" and is_free
