"""Why work that a plan lists is not run."""

from enum import StrEnum

from cockpit.base.messages import tr, translatable


class Aside(StrEnum):
    CANCELLED = "cancelled"
    DEFERRED = "deferred"
    BLOCKED = "blocked"
    IN_REVIEW = "in_review"
    OPTIONAL = "optional"
    EPIC = "epic"
    OTHER_TAG = "other_tag"

    @property
    def shown(self) -> str:
        return tr(_SHOWN[self])


_SHOWN = {
    Aside.CANCELLED: translatable("cancelled"),
    Aside.DEFERRED: translatable("deferred"),
    Aside.BLOCKED: translatable("blocked"),
    Aside.IN_REVIEW: translatable("in review"),
    Aside.OPTIONAL: translatable("optional"),
    Aside.EPIC: translatable("an epic"),
    Aside.OTHER_TAG: translatable("under another tag"),
}
