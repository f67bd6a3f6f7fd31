"""How long ago something happened, in a few cells."""

from cockpit.base.messages import tr


def age(seconds: float) -> str:
    """In its largest unit alone."""
    minutes = max(0, int(seconds // 60))
    if minutes >= 48 * 60:
        return tr("{count}d", count=minutes // (24 * 60))
    return tr("{count}h", count=minutes // 60) if minutes >= 100 else tr("{count}m", count=minutes)


def ago(seconds: float) -> str:
    return tr("just now") if seconds < 60 else tr("{time} ago", time=age(seconds))
