# For `promtool test rules`. Instance or job "a" is in trouble, and the others are not.
# Each test lists all that fires, so a false alarm of another rule fails it too.
rule_files: [../../../deploy/monitoring/alerts.yml]

tests:
  - name: an outage, but not a restart or another job's outage
    interval: 1m
    input_series:
      - {series: 'up{job="slicegate-a", instance="a"}', values: 1 0x9}
      - {series: 'up{job="slicegate", instance="restarted"}', values: 1 1 0 1x9}
      - {series: 'up{job="node", instance="other"}', values: 0x9}
    promql_expr_test:
      - {expr: &firing 'sum by (alertname, job, instance, consumer, group, verdict, token) (ALERTS{alertstate="firing"})', eval_time: 2m}
      - expr: *firing
        eval_time: 3m
        exp_samples: [{labels: '{alertname="SlicegateDown", job="slicegate-a"}', value: 1}]

  - name: a replica that stays away, but not one that is replaced, and then the whole cluster
    interval: 1m
    input_series:
      - {series: 'up{job="slicegate", instance="a"}', values: 1 0x20}
      - {series: 'up{job="slicegate", instance="replaced"}', values: 1 0x3 1x4 0x10}
      - {series: 'up{job="slicegate", instance="b"}', values: 1x9 0x10}
    promql_expr_test:
      - {expr: *firing, eval_time: 5m}
      - expr: *firing
        eval_time: 6m
        exp_samples: [{labels: '{alertname="SlicegateReplicaDown", job="slicegate", instance="a"}', value: 1}]
      - expr: *firing
        eval_time: 12m
        exp_samples: [{labels: '{alertname="SlicegateDown", job="slicegate"}', value: 1}]

  - name: unserved partitions raise one alert for the cluster, but a takeover raises none
    interval: 1m
    input_series:
      - &up {series: 'up{job="slicegate"}', values: 1x200}
      - {series: 'slicegate_cluster_unserved_partitions{job="a", instance="1"}', values: 0 5x3 0x3}
      - {series: 'slicegate_cluster_unserved_partitions{job="a", instance="2"}', values: 0 5x3 0x3}
      - {series: 'slicegate_cluster_unserved_partitions{job="takeover"}', values: 0 5 0x6}
    promql_expr_test:
      - {expr: *firing, eval_time: 1m}
      - expr: *firing
        eval_time: 2m
        exp_samples: [{labels: '{alertname="SlicegatePartitionsUnserved", job="a"}', value: 1}]
      - {expr: *firing, eval_time: 5m}
    alert_rule_test:
      - alertname: SlicegatePartitionsUnserved
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, job: a}
            exp_annotations:
              summary: No replica of a serves 5 of its partitions.
              runbook: docs/monitoring.md#slicegatepartitionsunserved

  - name: no target at all
    interval: 1m
    alert_rule_test:
      - alertname: SlicegateDown
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Prometheus cannot scrape any Slicegate.
              runbook: docs/monitoring.md#slicegatedown

  - name: silence outlasts a restart under a new name, but an unused daemon or an idle replica is no news
    interval: 1m
    input_series:
      - *up
      - {series: 'slicegate_frames_total{job="a", instance="a", verdict="accepted"}', values: 0+60x10 600x19 stale}
      - {series: 'slicegate_frames_total{job="a", instance="a2", verdict="accepted"}', values: _x31 0x29 1+1x20}
      - {series: 'slicegate_frames_total{job="y", instance="raw", verdict="accepted"}', values: 0x90}
      - {series: 'slicegate_frames_total{job="z", instance="busy", verdict="accepted"}', values: 0+60x90}
      - {series: 'slicegate_frames_total{job="z", instance="idle", verdict="accepted"}', values: 0x90}
    promql_expr_test:
      - {expr: *firing, eval_time: 23m}
      - expr: *firing
        eval_time: 25m
        exp_samples: [{labels: '{alertname="SlicegateIngestSilent", job="a"}', value: 1}]
      - expr: *firing
        eval_time: 55m
        exp_samples: [{labels: '{alertname="SlicegateIngestSilent", job="a"}', value: 1}]
      - {expr: *firing, eval_time: 63m}

  - name: a silent group raises one alert for the cluster, but not a tenth of a group or a short gap
    interval: 1m
    input_series:
      - *up
      - {series: 'slicegate_group_devices{job="a", instance="1", group="meters"}', values: 100x30}
      - {series: 'slicegate_group_silent_devices{job="a", instance="1", group="meters"}', values: 0 25x19 0x10}
      # This replica has not counted yet at first, and then its count is a little older.
      - {series: 'slicegate_group_devices{job="a", instance="2", group="meters"}', values: _x5 100x25}
      - {series: 'slicegate_group_silent_devices{job="a", instance="2", group="meters"}', values: _x5 20x15 0x10}
      - {series: 'slicegate_group_devices{job="a", instance="1", group="tenth"}', values: 100x30}
      - {series: 'slicegate_group_silent_devices{job="a", instance="1", group="tenth"}', values: 10x30}
      - {series: 'slicegate_group_devices{job="a", instance="2", group="tenth"}', values: 100x30}
      - {series: 'slicegate_group_silent_devices{job="a", instance="2", group="tenth"}', values: 10x30}
      - {series: 'slicegate_group_devices{job="a", instance="1", group="gap"}', values: 100x30}
      - {series: 'slicegate_group_silent_devices{job="a", instance="1", group="gap"}', values: 0 100x13 0x16}
      - {series: 'slicegate_group_devices{job="b", group="meters"}', values: 100x30}
      - {series: 'slicegate_group_silent_devices{job="b", group="meters"}', values: 0x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 15m}
      - expr: *firing
        eval_time: 16m
        exp_samples: [{labels: '{alertname="SlicegateGroupSilent", job="a", group="meters"}', value: 1}]
      - {expr: *firing, eval_time: 21m}
    alert_rule_test:
      - alertname: SlicegateGroupSilent
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, job: a, group: meters}
            exp_annotations:
              summary: 25% of the devices in group meters are silent.
              runbook: docs/monitoring.md#slicegategroupsilent

  - name: three silent devices or a whole group, but not two of a few or an empty group
    interval: 1m
    input_series:
      - *up
      - {series: 'slicegate_group_devices{job="a", group="three"}', values: 29x20}
      - {series: 'slicegate_group_silent_devices{job="a", group="three"}', values: 3x20}
      - {series: 'slicegate_group_devices{job="a", group="whole"}', values: 1x20}
      - {series: 'slicegate_group_silent_devices{job="a", group="whole"}', values: 1x20}
      - {series: 'slicegate_group_devices{job="a", group="(other)"}', values: 900x20}
      - {series: 'slicegate_group_silent_devices{job="a", group="(other)"}', values: 300x20}
      - {series: 'slicegate_group_devices{job="a", instance="1", group="few"}', values: 5x20}
      - {series: 'slicegate_group_silent_devices{job="a", instance="1", group="few"}', values: 2x20}
      - {series: 'slicegate_group_devices{job="a", instance="2", group="few"}', values: 5x20}
      - {series: 'slicegate_group_silent_devices{job="a", instance="2", group="few"}', values: 2x20}
      - {series: 'slicegate_group_devices{job="a", group="default"}', values: 0x20}
      - {series: 'slicegate_group_silent_devices{job="a", group="default"}', values: 0x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="SlicegateGroupSilent", job="a", group="three"}', value: 1}
          - {labels: '{alertname="SlicegateGroupSilent", job="a", group="whole"}', value: 1}
          - {labels: '{alertname="SlicegateGroupSilent", job="a", group="(other)"}', value: 1}

  - name: many bad tags, but not a small share or a handful
    interval: 1m
    input_series:
      - *up
      - {series: 'slicegate_frames_total{instance="a", verdict="accepted"}', values: 0+980x30}
      - {series: 'slicegate_frames_total{instance="a", verdict="bad_tag"}', values: 0+20x15 300x15}
      - {series: 'slicegate_frames_total{instance="a", verdict="duplicate"}', values: 0+5000x30}
      - {series: 'slicegate_frames_total{instance="large", verdict="accepted"}', values: 0+9950x30}
      - {series: 'slicegate_frames_total{instance="large", verdict="bad_tag"}', values: 0+50x30}
      - {series: 'slicegate_frames_total{instance="small", verdict="accepted"}', values: 0+5x30}
      - {series: 'slicegate_frames_total{instance="small", verdict="bad_tag"}', values: 0+1x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 10m}
      - expr: *firing
        eval_time: 12m
        exp_samples: [{labels: '{alertname="SlicegateBadTags", instance="a"}', value: 1}]
      - {expr: *firing, eval_time: 21m}

  - name: a rise in one verdict over all replicas, even beside a steady flow of another
    interval: 1m
    input_series:
      - *up
      # Neither replica refuses 20 frames in ten minutes by itself.
      - {series: 'slicegate_frames_total{job="a", instance="1", verdict="accepted"}', values: 0+20x170}
      - {series: 'slicegate_frames_total{job="a", instance="2", verdict="accepted"}', values: 0+20x170}
      - {series: 'slicegate_frames_total{job="a", instance="1", verdict="too_old"}', values: 0x119 0+1.5x30 45x19}
      - {series: 'slicegate_frames_total{job="a", instance="2", verdict="too_old"}', values: 0x119 0+1.5x30 45x19}
      - {series: 'slicegate_frames_total{job="a", instance="1", verdict="unknown_device"}', values: 0+30x170}
      - {series: 'slicegate_frames_total{job="a", instance="1", verdict="duplicate"}', values: 0+5000x170}
    promql_expr_test:
      - {expr: *firing, eval_time: 141m}
      - expr: *firing
        eval_time: 143m
        exp_samples: [{labels: '{alertname="SlicegateRefusalsRising", job="a", verdict="too_old"}', value: 1}]
      - {expr: *firing, eval_time: 155m}
    alert_rule_test:
      - alertname: SlicegateRefusalsRising
        eval_time: 143m
        exp_alerts:
          - exp_labels: {severity: warning, job: a, verdict: too_old}
            exp_annotations:
              summary: a refuses frames as too_old at over three times its usual rate.
              runbook: docs/monitoring.md#slicegaterefusalsrising

  - name: four times the usual refusals, but not twice, a small share, a handful, a burst or a restart
    interval: 1m
    input_series:
      - *up
      - {series: 'slicegate_frames_total{job="a", verdict="accepted"}', values: 0+1000x150}
      - {series: 'slicegate_frames_total{job="a", verdict="unknown_device"}', values: 0+50x119 6000+200x30}
      - {series: 'slicegate_frames_total{job="twice", verdict="accepted"}', values: 0+1000x150}
      - {series: 'slicegate_frames_total{job="twice", verdict="unknown_device"}', values: 0+50x119 6000+100x30}
      - {series: 'slicegate_frames_total{job="large", verdict="accepted"}', values: 0+10000x150}
      - {series: 'slicegate_frames_total{job="large", verdict="unknown_device"}', values: 0x119 0+90x30}
      - {series: 'slicegate_frames_total{job="small", verdict="accepted"}', values: 0+5x150}
      - {series: 'slicegate_frames_total{job="small", verdict="unknown_device"}', values: 0x119 0+1x30}
      - {series: 'slicegate_frames_total{job="single", verdict="accepted"}', values: 0+1x150}
      - {series: 'slicegate_frames_total{job="single", verdict="unknown_device"}', values: 0x124 1x25}
      - {series: 'slicegate_frames_total{job="burst", verdict="accepted"}', values: 0+1000x150}
      - {series: 'slicegate_frames_total{job="burst", verdict="unknown_device"}', values: 0x124 5000x25}
      - {series: 'slicegate_frames_total{job="restarted", verdict="accepted"}', values: 0+1000x124 0+1000x25}
      - {series: 'slicegate_frames_total{job="restarted", verdict="unknown_device"}', values: 0+50x124 0+50x25}
      - {series: 'slicegate_frames_total{job="new", verdict="accepted"}', values: _x110 0+1000x40}
      - {series: 'slicegate_frames_total{job="new", verdict="unknown_device"}', values: _x110 0+200x40}
    promql_expr_test:
      - {expr: *firing, eval_time: 134m}
      - expr: *firing
        eval_time: 143m
        exp_samples: [{labels: '{alertname="SlicegateRefusalsRising", job="a", verdict="unknown_device"}', value: 1}]

  - name: a rise in duplicates raises no alert, and a rise in a verdict with its own alert raises only that
    interval: 1m
    input_series:
      - *up
      - {series: 'slicegate_frames_total{job="a", verdict="accepted"}', values: 0+1000x150}
      - {series: 'slicegate_frames_total{job="a", verdict="duplicate"}', values: 0x119 0+500x30}
      - {series: 'slicegate_frames_total{job="a", verdict="bad_tag"}', values: 0x119 0+500x30}
      - {series: 'slicegate_frames_total{job="a", verdict="overloaded"}', values: 0x119 0+500x30}
      - {series: 'slicegate_frames_total{job="a", verdict="storage_failed"}', values: 0x119 0+500x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 150m
        exp_samples:
          - {labels: '{alertname="SlicegateBadTags", job="a"}', value: 1}
          - {labels: '{alertname="SlicegateOverloaded", job="a"}', value: 1}
          - {labels: '{alertname="SlicegateStorageFailing", job="a"}', value: 1}

  - name: drops and overload above a thousandth, but not below it or when idle
    interval: 1m
    input_series:
      - *up
      - {series: 'slicegate_udp_datagrams_total{instance="a"}', values: 0+9980x20}
      - {series: 'slicegate_udp_kernel_drops_total{instance="a"}', values: 0+20x9 180x10}
      - {series: 'slicegate_frames_total{instance="a", verdict="accepted"}', values: 0+9980x20}
      - {series: 'slicegate_frames_total{instance="a", verdict="overloaded"}', values: 0+20x9 180x10}
      - {series: 'slicegate_udp_datagrams_total{instance="b"}', values: 0+9995x20}
      - {series: 'slicegate_udp_kernel_drops_total{instance="b"}', values: 0+5x20}
      - {series: 'slicegate_frames_total{instance="b", verdict="accepted"}', values: 0+9995x20}
      - {series: 'slicegate_frames_total{instance="b", verdict="overloaded"}', values: 0+5x20}
      - {series: 'slicegate_udp_datagrams_total{instance="idle"}', values: 0x20}
      - {series: 'slicegate_udp_kernel_drops_total{instance="idle"}', values: 0x20}
    promql_expr_test:
      - {expr: *firing, eval_time: 2m}
      - expr: *firing
        eval_time: 4m
        exp_samples:
          - {labels: '{alertname="SlicegateKernelDrops", instance="a"}', value: 1}
          - {labels: '{alertname="SlicegateOverloaded", instance="a"}', value: 1}
      - {expr: *firing, eval_time: 15m}

  - name: one failed write, or staying unready, but not a stop
    interval: 1m
    input_series:
      - *up
      - {series: 'slicegate_frames_total{instance="a", verdict="storage_failed"}', values: 0 0 1x20}
      - {series: 'slicegate_ready{instance="a"}', values: 1x9 0x5 1x5}
      - {series: 'slicegate_ready{instance="stopped"}', values: 1 1 0 1x20}
    promql_expr_test:
      - {expr: *firing, eval_time: 2m}
      - expr: *firing
        eval_time: 3m
        exp_samples: &failing [{labels: '{alertname="SlicegateStorageFailing", instance="a"}', value: 1}]
      - {expr: *firing, eval_time: 9m}
      - {expr: *firing, eval_time: 11m, exp_samples: *failing}
      - {expr: *firing, eval_time: 17m}

  - name: a replica that fails many frames, but not one that fails a few in a takeover
    interval: 1m
    input_series:
      - *up
      - {series: 'slicegate_cluster_replicas{instance="a"}', values: 3x9}
      - {series: 'slicegate_frames_total{instance="a", verdict="accepted"}', values: 0+900x9}
      - {series: 'slicegate_frames_total{instance="a", verdict="storage_failed"}', values: 0+100x9}
      - {series: 'slicegate_cluster_replicas{instance="b"}', values: 3x9}
      - {series: 'slicegate_frames_total{instance="b", verdict="accepted"}', values: 0+1000x9}
      - {series: 'slicegate_frames_total{instance="b", verdict="storage_failed"}', values: 0x4 100x4}
    promql_expr_test:
      - {expr: *firing, eval_time: 7m, exp_samples: *failing}

  - name: a stuck consumer lags and then misses messages, but not one that stays ten minutes behind
    interval: 1m
    input_series:
      - *up
      # Two replicas, of which one receives a tenth of the frames.
      - {series: 'slicegate_frames_total{job="a", instance="1", verdict="accepted"}', values: 0+90x70}
      - {series: 'slicegate_frames_total{job="a", instance="2", verdict="accepted"}', values: 0+10x70}
      - {series: 'slicegate_journal_messages{job="a", instance="1"}', values: &kept 0+100x50 5000x20}
      - {series: 'slicegate_journal_messages{job="a", instance="2"}', values: *kept}
      - {series: 'slicegate_consumer_lag_messages{job="a", instance="1", consumer="stuck"}', values: &stuck 0+100x60 0x9}
      - {series: 'slicegate_consumer_lag_messages{job="a", instance="2", consumer="stuck"}', values: *stuck}
      - {series: 'slicegate_consumer_lag_messages{job="a", instance="1", consumer="steady"}', values: &steady 0+100x10 1000x60}
      - {series: 'slicegate_consumer_lag_messages{job="a", instance="2", consumer="steady"}', values: *steady}
    promql_expr_test:
      - {expr: *firing, eval_time: 29m}
      - expr: *firing
        eval_time: 50m
        exp_samples: [&lagging {labels: '{alertname="SlicegateConsumerLagging", job="a", consumer="stuck"}', value: 1}]
      - expr: *firing
        eval_time: 53m
        exp_samples:
          - *lagging
          - {labels: '{alertname="SlicegateConsumerMissedMessages", job="a", consumer="stuck"}', value: 1}
      - {expr: *firing, eval_time: 62m}

  - name: a disk fills and then is low, but not a roomy or a steady one
    interval: 1m
    input_series:
      - *up
      - {series: 'slicegate_disk_size_bytes{instance="a"}', values: 1000x170}
      - {series: 'slicegate_disk_free_bytes{instance="a"}', values: 420-2x170}
      - {series: 'slicegate_disk_size_bytes{instance="roomy"}', values: 1000x170}
      - {series: 'slicegate_disk_free_bytes{instance="roomy"}', values: 990-3x170}
      - {series: 'slicegate_disk_size_bytes{instance="steady"}', values: 1000x170}
      - {series: 'slicegate_disk_free_bytes{instance="steady"}', values: 110x170}
    promql_expr_test:
      - {expr: *firing, eval_time: 25m}
      - expr: *firing
        eval_time: 26m
        exp_samples: [&filling {labels: '{alertname="SlicegateDiskFilling", instance="a"}', value: 1}]
      - expr: *firing
        eval_time: 166m
        exp_samples: [*filling, {labels: '{alertname="SlicegateDiskLow", instance="a"}', value: 1}]

  - name: a certificate in its last 14 days until it is renewed, but not one with longer to run
    interval: 1m
    input_series:
      - *up
      # The test's clock starts at 0, so this is 14 days and 10 minutes away.
      - {series: 'slicegate_tls_certificate_expiry_timestamp_seconds{instance="a"}', values: 1210200x19 7776000x9}
      - {series: 'slicegate_tls_certificate_expiry_timestamp_seconds{instance="b"}', values: 1296000x29}
    promql_expr_test:
      - {expr: *firing, eval_time: 15m}
      - expr: *firing
        eval_time: 16m
        exp_samples: [{labels: '{alertname="SlicegateCertificateExpiring", instance="a"}', value: 1}]
      - {expr: *firing, eval_time: 21m}

  - name: TLS files that stay unusable, but not a renewal that takes some minutes
    interval: 1m
    input_series:
      - *up
      - {series: 'slicegate_tls_files_valid{instance="a"}', values: 1 0x12 1x5}
      - {series: 'slicegate_tls_files_valid{instance="renewed"}', values: 1 0x8 1x9}
    promql_expr_test:
      - {expr: *firing, eval_time: 10m}
      - expr: *firing
        eval_time: 11m
        exp_samples: [{labels: '{alertname="SlicegateTlsFilesInvalid", instance="a"}', value: 1}]
      - {expr: *firing, eval_time: 15m}

  - name: a token in its last 7 days raises one alert until it is revoked, but not one with longer to run
    interval: 1m
    input_series:
      - *up
      # This is 7 days and 10 minutes away.
      - {series: 'slicegate_token_expiry_timestamp_seconds{job="a", instance="1", token="app"}', values: 605400x19 stale}
      - {series: 'slicegate_token_expiry_timestamp_seconds{job="a", instance="2", token="app"}', values: 605400x19 stale}
      - {series: 'slicegate_token_expiry_timestamp_seconds{job="a", instance="1", token="later"}', values: 691200x29}
    promql_expr_test:
      - {expr: *firing, eval_time: 15m}
      - expr: *firing
        eval_time: 16m
        exp_samples: [{labels: '{alertname="SlicegateTokenExpiring", job="a", token="app"}', value: 1}]
      - {expr: *firing, eval_time: 20m}
    alert_rule_test:
      - alertname: SlicegateTokenExpiring
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, job: a, token: app}
            exp_annotations:
              summary: Token app of a expires in 6d 23h 54m 0s.
              runbook: docs/monitoring.md#slicegatetokenexpiring

  - name: a token's alert ends when it expires, although its series stays
    interval: 1m
    input_series:
      - *up
      - {series: 'slicegate_token_expiry_timestamp_seconds{job="a", instance="1", token="app"}', values: 600x29}
    promql_expr_test:
      - expr: *firing
        eval_time: 9m
        exp_samples: [{labels: '{alertname="SlicegateTokenExpiring", job="a", token="app"}', value: 1}]
      - {expr: *firing, eval_time: 10m}
      - {expr: *firing, eval_time: 29m}

  - name: calls that keep meeting a limit, but not one burst or callers without a token
    interval: 1m
    input_series:
      - *up
      - {series: 'slicegate_api_refused_calls_total{instance="a", reason="limit"}', values: 0+3x15 45x15}
      - {series: 'slicegate_api_refused_calls_total{instance="burst", reason="limit"}', values: 0 5000x30}
      - {series: 'slicegate_api_refused_calls_total{instance="b", reason="unauthenticated"}', values: 0+100x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 10m}
      - expr: *firing
        eval_time: 11m
        exp_samples: [{labels: '{alertname="SlicegateApiLimitReached", instance="a"}', value: 1}]
      - {expr: *firing, eval_time: 22m}

  - name: a forwarder that is down or keeps exiting, but not one that restarts or is removed
    interval: 1m
    input_series:
      - *up
      - {series: 'up{job="slicegate-forward", instance="a"}', values: 1x4 0x9 1x9}
      - {series: 'up{job="slicegate-forward", instance="exiting"}', values: 1x4 0 0 0 1 0 0 0 1 0 0 1x9}
      - {series: 'up{job="slicegate-forward", instance="restarted"}', values: 1x4 0 0 1x17}
      - {series: 'up{job="slicegate-forward/all-down", instance="removed"}', values: _x6 0 0 stale}
    promql_expr_test:
      - {expr: *firing, eval_time: 9m}
      - expr: *firing
        eval_time: 12m
        exp_samples:
          - {labels: '{alertname="SlicegateForwarderDown", job="slicegate-forward", instance="a"}', value: 1}
          - {labels: '{alertname="SlicegateForwarderDown", job="slicegate-forward", instance="exiting"}', value: 1}
      - {expr: *firing, eval_time: 19m}

  - name: a forwarder that answers does not hide that no daemon is scraped
    interval: 1m
    input_series:
      - {series: 'up{job="slicegate-forward", instance="b"}', values: 1x9}
    promql_expr_test:
      - expr: *firing
        eval_time: 3m
        exp_samples: [{labels: '{alertname="SlicegateDown"}', value: 1}]

  - name: a forwarder's link that stays down, but not a broker's restart
    interval: 1m
    input_series:
      - *up
      - {series: 'slicegate_forward_up{instance="a", link="target"}', values: 1 0x7 1x5}
      - {series: 'slicegate_forward_up{instance="a", link="daemon"}', values: 1x14}
      - {series: 'slicegate_forward_up{instance="b", link="target"}', values: 1 0x3 1x9}
    promql_expr_test:
      - {expr: *firing, eval_time: 5m}
      - expr: *firing
        eval_time: 6m
        exp_samples: [{labels: '{alertname="SlicegateForwarderLinkDown", instance="a"}', value: 1}]
      - {expr: *firing, eval_time: 9m}
    alert_rule_test:
      - alertname: SlicegateForwarderLinkDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, link: target}
            exp_annotations:
              summary: The target link of the forwarder a is down.
              runbook: docs/monitoring.md#slicegateforwarderlinkdown

  - name: dropped messages for an hour, even those found before the first scrape or after an outage
    interval: 1m
    input_series:
      - *up
      - {series: 'slicegate_forward_dropped_total{instance="a"}', values: 0x99 7x99}
      - {series: 'slicegate_forward_dropped_total{instance="new"}', values: _x100 7x99}
      - {series: 'slicegate_forward_dropped_total{instance="back"}', values: 0x9 stale _x89 7x99}
      - {series: 'slicegate_forward_dropped_total{instance="restarted"}', values: 7x99 0x99}
      - {series: 'slicegate_forward_dropped_total{instance="unscraped"}', values: 7x98 stale _x5 7x99}
    promql_expr_test:
      - {expr: *firing, eval_time: 99m}
      - expr: *firing
        eval_time: 100m
        exp_samples: &dropped
          - {labels: '{alertname="SlicegateForwarderDroppedMessages", instance="a"}', value: 1}
          - {labels: '{alertname="SlicegateForwarderDroppedMessages", instance="new"}', value: 1}
          - {labels: '{alertname="SlicegateForwarderDroppedMessages", instance="back"}', value: 1}
      - {expr: *firing, eval_time: 159m, exp_samples: *dropped}
      - {expr: *firing, eval_time: 161m}

  - name: dead letters until an hour after the last one
    interval: 1m
    input_series:
      - *up
      - {series: 'slicegate_forward_dead_letters_total{instance="a"}', values: 0x9 1x29 2x99}
      - {series: 'slicegate_forward_dead_letters_total{instance="b"}', values: 0x139}
    promql_expr_test:
      - {expr: *firing, eval_time: 9m}
      - expr: *firing
        eval_time: 10m
        exp_samples: &dead_letters [{labels: '{alertname="SlicegateForwarderDeadLetters", instance="a"}', value: 1}]
      - {expr: *firing, eval_time: 99m, exp_samples: *dead_letters}
      - {expr: *firing, eval_time: 100m}
