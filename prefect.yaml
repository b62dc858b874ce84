# For teams that already run Prefect. With WELLWATCH_PROJECT set to the project's folder:
#   prefect deploy --all
# The worker needs Wellwatch installed, and that folder within reach.
name: wellwatch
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
