"""What an import will do, as the preview lets the user set it."""

from dataclasses import dataclass, field

from msgspec.structs import replace

from roofdesk.api.loading import joined, standalone_machines
from roofdesk.errors import RoofdeskError
from roofdesk.importers.contract import Imported
from roofdesk.importers.machines.catalogue import match_device
from roofdesk.model import adding, edits, hardware
from roofdesk.model.join import join_runs
from roofdesk.model.machines import Machine
from roofdesk.model.project import Project
from roofdesk.model.runs import Run
from roofdesk.ui.importing.importing import Purpose


@dataclass
class Plan:
    found: Imported
    purpose: Purpose = "add"
    target_id: str = ""
    """The run that is completed or replaced."""
    join: bool = False
    precision: str = hardware.UNSPECIFIED
    names: dict[str, str] = field(default_factory=dict)
    machines: dict[str, Machine | None] = field(default_factory=dict)
    """The user's picks, by run id."""
    _matches: dict[str, Machine | None] = field(default_factory=dict)

    def runs(self) -> list[Run]:
        """The runs that come in. Raises RoofdeskError if they cannot be joined."""
        runs = (joined(self.found) if self.join else self.found).runs
        return [edits.assume_precision(replace(r, name=self.names.get(r.id) or r.name), self.precision) for r in runs]

    def carry_over(self, old_id: str, new_id: str) -> None:
        """Keep the name and machine that were chosen for a run that has been read again."""
        if old_id in self.names:
            self.names[new_id] = self.names[old_id]
        if old_id in self.machines and self.machines[old_id] not in self.found.machines:
            self.machines[new_id] = self.machines[old_id]

    def catalogue_match(self, run: Run) -> Machine | None:
        device = run.provenance.device
        if device and device not in self._matches:
            self._matches[device] = match_device(device)
        return self._matches.get(device)

    def machine_of(self, project: Project, run: Run) -> Machine | None:
        if run.id in self.machines:
            return self.machines[run.id]
        own = next((machine for machine in self.found.machines if machine.id == run.machine_id), None)
        beside = standalone_machines(self.found)
        return own or (
            beside[0] if len(beside) == 1 else adding.likely_machine(project, run) or self.catalogue_match(run)
        )

    def apply(self, project: Project) -> Project:
        runs, kernels = self.runs(), self.found.kernels
        if self.purpose == "add":
            machines = [self.machine_of(project, run) for run in runs]
            placed = [replace(run, machine_id=m.id if m else "") for run, m in zip(runs, machines, strict=True)]
            new = [machine for machine in machines if machine and machine.id not in project.machines]
            wanted = {machine.id: machine for machine in (*new, *standalone_machines(self.found))}
            return adding.add_runs(project, placed, kernels, wanted.values())
        target = project.runs[self.target_id]
        if self.purpose == "complete":
            runs = [join_runs([target, *runs], {**kernels, **project.kernels})]
        if len(runs) != 1:
            # A file of several devices or repeats: the run keeps to its own.
            runs = [run for run in runs if run.name == target.name]
        if len(runs) != 1:
            raise RoofdeskError(
                f"There is no single run here to replace {target.name} with. Join them, or import anew."
            )
        return adding.replace_measurements(project, target.id, runs[0], kernels)
