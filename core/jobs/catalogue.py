"""Every kind of job, by name."""

from core.discovery import modules_in
from core.jobs import kinds
from core.jobs.kind import AnyKind

KINDS: dict[str, AnyKind] = {module.KIND.name: module.KIND for module in modules_in(kinds)}
