"""Review threads and named views. They are for discussion, and stay out of exported figures."""

from msgspec import field

from roofdesk.model.figures import Anchor, View
from roofdesk.model.record import Record, new_id


class Comment(Record, frozen=True):
    author: str
    written: str
    """ISO 8601, in UTC."""
    text: str
    id: str = field(default_factory=new_id)


class Thread(Record, frozen=True):
    anchor: Anchor
    figure_id: str
    view: View | None = None
    comments: dict[str, Comment] = {}
    resolved: bool = False
    id: str = field(default_factory=new_id)


class NamedView(Record, frozen=True):
    name: str
    figure_id: str
    view: View | None = None
    id: str = field(default_factory=new_id)
