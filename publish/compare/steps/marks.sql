select distinct period, marked_at, mark_id, mark_text, applies_to
from fct_mark
semi join instances using (instance_id)
inner join stretches on marked_at >= from_at and marked_at < to_at
order by marked_at desc, mark_id
