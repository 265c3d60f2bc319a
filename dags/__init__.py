"""Airflow's DAGs. They only wire: the work is in `lakehouse`."""
