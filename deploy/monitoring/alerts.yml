# Prometheus alert rules. Each `runbook` names its entry in the manual.
# A job is one fleet: a daemon, or the replicas of one cluster. Forwarders have jobs of their own,
# whose names start with "slicegate-forward".
groups:
  - name: slicegate
    rules:
      - alert: SlicegateDown
        expr: |
          max by (job) (up{job=~".*slicegate.*", job!~"slicegate-forward.*"}) == 0
          or absent(up{job=~".*slicegate.*", job!~"slicegate-forward.*"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: 'Prometheus cannot scrape {{ or $labels.job "any Slicegate" }}.'
          runbook: docs/monitoring.md#slicegatedown

      - alert: SlicegateReplicaDown
        expr: up{job=~".*slicegate.*", job!~"slicegate-forward.*"} == 0 and on (job) up == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Prometheus cannot scrape the replica {{ $labels.instance }}."
          runbook: docs/monitoring.md#slicegatereplicadown

      # A takeover leaves them unserved for seconds.
      - alert: SlicegatePartitionsUnserved
        expr: max by (job) (slicegate_cluster_unserved_partitions) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "No replica of {{ $labels.job }} serves {{ $value }} of its partitions."
          runbook: docs/monitoring.md#slicegatepartitionsunserved

      # Of the whole job: a replica may get no traffic, and a restart zeroes its counter.
      - alert: SlicegateIngestSilent
        expr: |
          sum by (job) (rate(slicegate_frames_total{verdict="accepted"}[5m])) == 0
          and on (job) max_over_time(slicegate_frames_total{verdict="accepted"}[7d]) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }} has accepted no frame for 15 minutes."
          runbook: docs/monitoring.md#slicegateingestsilent

      # Each replica reports the whole group. One or two silent devices count only if they are all of it.
      - alert: SlicegateGroupSilent
        expr: |
          max by (job, group) (
            slicegate_group_silent_devices / slicegate_group_devices > 0.1
              and slicegate_group_silent_devices >= 3
            or slicegate_group_silent_devices / slicegate_group_devices == 1
          )
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the devices in group {{ $labels.group }} are silent."
          runbook: docs/monitoring.md#slicegategroupsilent

      - alert: SlicegateBadTags
        expr: |
          sum without (verdict) (increase(slicegate_frames_total{verdict="bad_tag"}[5m]) >= 10)
          / sum without (verdict) (increase(slicegate_frames_total{verdict=~"accepted|bad_tag"}[5m]))
          > 0.01
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of frames at {{ $labels.instance }} have a bad tag."
          runbook: docs/monitoring.md#slicegatebadtags

      # Duplicates are normal, and the other verdicts that are left out have alerts of their own.
      # The usual rate is a mean of short rates, since rate(...[1d]) is too low with under a day of data.
      - alert: SlicegateRefusalsRising
        expr: |
          sum by (job, verdict) (increase(slicegate_frames_total{verdict!~"accepted|duplicate|bad_tag|overloaded|storage_failed"}[10m])) >= 20
          > on (job) group_left ()
            0.01 * sum by (job) (increase(slicegate_frames_total{verdict!="duplicate"}[10m]))
          and sum by (job, verdict) (rate(slicegate_frames_total[10m]))
            > 3 * avg_over_time(sum by (job, verdict) (rate(slicegate_frames_total[10m]))[1d:10m] offset 1h)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} refuses frames as {{ $labels.verdict }} at over three times its usual rate."
          runbook: docs/monitoring.md#slicegaterefusalsrising

      - alert: SlicegateKernelDrops
        expr: |
          rate(slicegate_udp_kernel_drops_total[5m])
          / (rate(slicegate_udp_kernel_drops_total[5m]) + rate(slicegate_udp_datagrams_total[5m]))
          > 0.001
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "The kernel drops {{ $value | humanizePercentage }} of datagrams for {{ $labels.instance }}."
          runbook: docs/monitoring.md#slicegatekerneldrops

      - alert: SlicegateOverloaded
        expr: |
          sum without (verdict) (rate(slicegate_frames_total{verdict="overloaded"}[5m]))
          / sum without (verdict) (rate(slicegate_frames_total[5m]))
          > 0.001
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has no room for {{ $value | humanizePercentage }} of frames."
          runbook: docs/monitoring.md#slicegateoverloaded

      # A daemon that is stopping is not ready either, but not for a minute.
      # In a cluster, each election in NATS fails some seconds' frames.
      - alert: SlicegateStorageFailing
        expr: |
          sum without (verdict) (increase(slicegate_frames_total{verdict="storage_failed"}[5m])) > 0
            unless slicegate_cluster_replicas
          or sum without (verdict) (rate(slicegate_frames_total{verdict="storage_failed"}[5m]))
            / sum without (verdict) (rate(slicegate_frames_total[5m])) > 0.05
          or slicegate_ready == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has failed to write its journal."
          runbook: docs/monitoring.md#slicegatestoragefailing

      # Measured against what arrives, so that one threshold fits a fleet of any size.
      # Each replica reports the whole lag, but only the frames that it received.
      - alert: SlicegateConsumerLagging
        expr: |
          max by (job, consumer) (slicegate_consumer_lag_messages)
          > on (job) group_left ()
          sum by (job) (increase(slicegate_frames_total{verdict="accepted"}[15m]))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Consumer {{ $labels.consumer }} is over 15 minutes behind, by {{ $value | humanize }} messages."
          runbook: docs/monitoring.md#slicegateconsumerlagging

      - alert: SlicegateConsumerMissedMessages
        expr: |
          max by (job, consumer) (
            slicegate_consumer_lag_messages - ignoring (consumer) group_left () slicegate_journal_messages
          ) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Retention removed {{ $value | humanize }} messages that {{ $labels.consumer }} had not read."
          runbook: docs/monitoring.md#slicegateconsumermissedmessages

      - alert: SlicegateDiskLow
        expr: slicegate_disk_free_bytes / slicegate_disk_size_bytes < 0.1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has {{ $value | humanizePercentage }} of its disk free."
          runbook: docs/monitoring.md#slicegatedisklow

      # A young journal grows until retention holds it, which is no news on an empty disk.
      - alert: SlicegateDiskFilling
        expr: |
          slicegate_disk_free_bytes / slicegate_disk_size_bytes < 0.4
          and predict_linear(slicegate_disk_free_bytes[1h], 6 * 3600) < 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "At this rate the disk of {{ $labels.instance }} is full within six hours."
          runbook: docs/monitoring.md#slicegatediskfilling

      - alert: SlicegateCertificateExpiring
        expr: slicegate_tls_certificate_expiry_timestamp_seconds - time() < 14 * 86400
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The TLS certificate of {{ $labels.instance }} expires within 14 days, or has expired."
          runbook: docs/monitoring.md#slicegatecertificateexpiring

      # A renewal in place leaves the files unusable for a moment.
      - alert: SlicegateTlsFilesInvalid
        expr: slicegate_tls_files_valid == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot use its TLS files, and still serves the old certificate."
          runbook: docs/monitoring.md#slicegatetlsfilesinvalid

      # An expired token keeps its series until it is revoked.
      - alert: SlicegateTokenExpiring
        expr: max by (job, token) (slicegate_token_expiry_timestamp_seconds) - time() > 0 < 7 * 86400
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Token {{ $labels.token }} of {{ $labels.job }} expires in {{ $value | humanizeDuration }}."
          runbook: docs/monitoring.md#slicegatetokenexpiring

      # One burst leaves the window before the delay is over.
      - alert: SlicegateApiLimitReached
        expr: sum without (reason) (rate(slicegate_api_refused_calls_total{reason="limit"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps refusing API calls that are over a limit."
          runbook: docs/monitoring.md#slicegateapilimitreached

      # A forwarder that exits and is restarted again and again answers a scrape now and then.
      # The `and up` ends the alert as soon as a forwarder is no longer a target.
      - alert: SlicegateForwarderDown
        expr: avg_over_time(up{job=~"slicegate-forward.*"}[5m]) < 0.5 and up
        for: 3m
        labels: {severity: warning}
        annotations:
          summary: "The forwarder {{ $labels.instance }} is down, or keeps exiting."
          runbook: docs/monitoring.md#slicegateforwarderdown

      - alert: SlicegateForwarderLinkDown
        expr: slicegate_forward_up == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.link }} link of the forwarder {{ $labels.instance }} is down."
          runbook: docs/monitoring.md#slicegateforwarderlinkdown

      # This and the next rule compare the count with that of an hour ago. increase() would miss
      # what a forwarder counts before its first scrape, which is when it finds most gaps.
      - alert: SlicegateForwarderDroppedMessages
        expr: |
          slicegate_forward_dropped_total > 0
          unless slicegate_forward_dropped_total == last_over_time(slicegate_forward_dropped_total[1d] offset 1h)
        labels: {severity: critical}
        annotations:
          summary: "Retention removed messages that the forwarder {{ $labels.instance }} had not delivered."
          runbook: docs/monitoring.md#slicegateforwarderdroppedmessages

      - alert: SlicegateForwarderDeadLetters
        expr: |
          slicegate_forward_dead_letters_total > 0
          unless slicegate_forward_dead_letters_total == last_over_time(slicegate_forward_dead_letters_total[1d] offset 1h)
        labels: {severity: warning}
        annotations:
          summary: "The target of the forwarder {{ $labels.instance }} has refused messages."
          runbook: docs/monitoring.md#slicegateforwarderdeadletters
