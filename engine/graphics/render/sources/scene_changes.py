"""Whether anything that is drawn has changed since the last picture."""

from engine.assets.library import LIBRARY
from engine.assets.texture import TEXTURE_UPDATES
from engine.ecs.base_world import column_table, internals
from engine.ecs.changes import ChangeDetector
from engine.ecs.storage.column_table import ColumnTable
from engine.ecs.world import World
from engine.graphics.components.mesh import Decal, Mesh, ShaderValues, Sprite, deformed_groups
from engine.graphics.components.particles import particles_of
from engine.graphics.render.sources.draw_keys import MeshDrawKeys

_DRAWN_COMPONENTS = (Mesh, Sprite, Decal, ShaderValues)


class SceneChanges:
    """A service that watches the built-in components that are drawn, and the assets that they name."""

    mesh_keys: MeshDrawKeys
    """It is replaced whenever an asset that any of those components names has changed."""

    def __init__(self) -> None:
        self.state = object()
        """It stays the same object until something that is drawn changes. No other world has it."""
        self._detector: ChangeDetector | None = None
        self._watched: set[type] = set()
        self._is_detector_behind = True
        """Whether a picture has been drawn since the detector last looked."""
        self._tables: list[ColumnTable] = []
        self._membership: list[int] = []
        self._assets: object = None
        """The versions of the assets, and a copy of the values in each pool."""

    def update(self, world: World, moved: bool) -> None:
        """Renew `state` and `mesh_keys` if need be. `moved` is whether any drawn pose has changed."""
        store = internals(world).store
        if store.unrecorded:
            store.record_changes()  # This brings each table's version up to date.
        tables = [column_table(world, component) for component in _DRAWN_COMPONENTS]
        membership = [store.epoch, *[table.version for table in tables]]
        came_or_went = membership != self._membership
        self._membership = membership

        pools = [pool.values for table in tables for pool in table.pools.values()]
        versions = LIBRARY.version, TEXTURE_UPDATES.new_alpha_modes
        assets_changed = (versions, pools) != self._assets
        if came_or_went or assets_changed:
            # A model or a texture that no entity shows any longer must be free to go.
            for table in tables:
                table.prune_pools(always=True)
            assets_changed = (versions, pools) != self._assets

        groups = deformed_groups(world)
        if assets_changed or tables != self._tables or not self.mesh_keys.suits(groups):
            self.mesh_keys = MeshDrawKeys(column_table(world, Mesh), groups)
            self._tables = tables
            came_or_went = True
        self.mesh_keys.measure_deformed(world, groups)
        if assets_changed:
            self._assets = versions, [values.copy() for values in pools]
            # The detector has copies of the old pools, which would keep their assets alive.
            self._detector = None

        if moved or came_or_went or assets_changed or groups or particles_of(world):
            # The lists are made afresh in any case, so the cost of comparing columns is spared.
            self.state = object()
            self._is_detector_behind = True
        elif self._were_edited(world, tables) or self._is_detector_behind:
            self.state = object()
            self._is_detector_behind = False

    def _were_edited(self, world: World, tables: list[ColumnTable]) -> bool:
        if self._detector is None:
            self._detector = ChangeDetector(world)
            self._watched = set()
        for component, table in zip(_DRAWN_COMPONENTS, tables, strict=True):
            if table.count and component not in self._watched:  # What a game doesn't use costs nothing.
                self._detector.watch(component)
                self._watched.add(component)
        return len(self._detector.changed_rows()) > 0
