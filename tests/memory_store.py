"""A server store in memory that can be taken down, for testing the logic above the store protocol."""

from docbeam.schemas.errors import Unavailable


class MemoryStore:
    def __init__(self):
        self.units, self.aliases, self.checkpoints, self.down = {}, {}, {}, False

    def install(self, monkeypatch):
        """It then stands in for whichever server store the settings name."""
        monkeypatch.setattr("docbeam.backends.workspace.open_store", lambda *_: self)
        return self

    def check(self, dimension=None):
        if self.down:
            raise Unavailable("The store is down.")

    def create(self, generation):
        self.units.setdefault(generation.name, {})

    def write(self, generation, units):
        self.check()
        self.units[generation.name].update({unit.key: unit for unit in units})

    def sweep(self, generation, sweeps):
        self.check()
        held = self.units[generation.name]
        for key in list(held):
            if any(each.document_id == key.document_id and each.covers(key.token) for each in sweeps):
                held.pop(key, None)

    def count(self, generation):
        return len(self.units.get(generation.name, ()))

    def checkpoint(self, generation):
        return self.checkpoints.get(generation.name)

    def set_checkpoint(self, generation, checkpoint_id):
        self.checkpoints[generation.name] = checkpoint_id

    def alias_target(self, alias):
        return self.aliases.get(alias)

    def point_alias(self, generation):
        self.aliases[generation.alias] = generation.name

    def close(self):
        pass
