"""Things that were not measured: what-if projections and analytic workloads. Neither changes any data."""

from msgspec import field

from roofdesk.model.record import Record, new_id


class Projection(Record, frozen=True):
    """The bound that a measured kernel would have after a change."""

    figure_id: str
    run_id: str
    kernel_id: str
    op_class: str = ""
    """All its work moves to this op class, and its bytes shrink with the element size."""
    traffic_factor: float = 1.0
    """Its traffic is divided by this."""
    ceiling_rates: dict[str, float] = {}
    """Changed ceilings, by resource."""
    machine_id: str = ""
    id: str = field(default_factory=new_id)


class Workload(Record, frozen=True):
    """Work and bytes as formulas in named parameters and `s`, the bytes per element."""

    name: str
    work: str
    traffic: str
    size_key: str
    defaults: dict[str, float] = {}
    id: str = field(default_factory=new_id)
