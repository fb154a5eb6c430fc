"""What the window calls each kind of annotation."""

from roofdesk.model.figures import AnnotationKind

KIND_NAMES: dict[AnnotationKind, str] = {
    "note": "Note",
    "arrow": "Arrow",
    "region": "Region",
    "hguide": "Horizontal guide",
    "vguide": "Vertical guide",
    "ridge": "Ridge marker",
    "zones": "Bound zones",
    "band": "Band",
}
