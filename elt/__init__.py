"""Table specs, the source reader, the archive, the offload and the dbt runner."""

from elt.compat import hook

hook.install()
