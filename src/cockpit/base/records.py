"""The base of everything that cockpit stores as JSON."""

import hashlib
import json

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    """A frozen value. Give a new field a default, so that older records still open."""

    model_config = ConfigDict(frozen=True, defer_build=True)


def digest(*parts: object) -> str:
    """A stable hash of JSON values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
