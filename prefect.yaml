# For teams that already run Prefect, in place of `wellwatch serve`. See docs/operations.md.
# With WELLWATCH_PROJECT set to the project's folder: prefect deploy --all
name: wellwatch
# Nothing is fetched: the worker has Wellwatch installed, and the folder within reach.
pull: []
deployments:
  - name: inbox
    description: Takes new lab files from the inbox, and mails the news.
    entrypoint: hydro_tasks.flows.monitor.monitor
    parameters:
      project_folder: "{{ $WELLWATCH_PROJECT }}"
    schedules:
      - cron: "*/15 * * * *"
        timezone: UTC
    concurrency_limit: 1
    work_pool:
      name: wellwatch
      job_variables:
        env:
          DO_NOT_TRACK: "1"
