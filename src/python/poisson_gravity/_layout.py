"""A hierarchy's mesh and settings, without the memory of a plan."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from . import _native
from ._mesh import Mesh
from ._walls import Domain


@dataclass(frozen=True)
class Layout:
    mesh: Mesh
    domain: Domain
    settings: Mapping[str, object]  # plain keywords of `HierarchyPlan`

    def compiled(self) -> _native.HierarchySetup:
        return _native.HierarchySetup(
            self.mesh.levels, **vars(self.domain), **self.settings
        )

    def on_host(self) -> _native.HierarchySetup:
        """For host arrays, even if the plan's own lie on a GPU."""
        return replace(self, settings={**self.settings, "memory": "host"}).compiled()
