version: 1
locale: es-ES
silver:
  scores: {source: bronze/series_*.csv, load: incremental, key: [Series, Episode, Task Name, Contestant]}
  contestants: {source: bronze/contestants_*.csv, load: incremental}
dimensions:
  dim_episode: {from: scores, key: [Series, Episode], attributes: [Episode Title], surrogate: episode_key}
  dim_task: {from: scores, key: [Task Name], attributes: [Task Type], surrogate: task_key}
  dim_contestant: {from: contestants, key: [Contestant], attributes: [Home Town], surrogate: contestant_key}
  dim_date: {calendar: {from: 2023-01-01, to: 2026-12-31}, surrogate: date_key}
facts:
  fact_score:
    from: scores
    dimensions:
      dim_episode: [Series, Episode]
      dim_task: [Task Name]
      dim_contestant: [Contestant]
      dim_date: [Air Date]
    columns: [Series, Points]
    partition_by: [Series]
