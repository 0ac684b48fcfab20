rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - name: a slow leak is caught with days to spare, and steady or small counts are not
    interval: 1m
    input_series:
      - {series: 'zhtop_memcg_dying{instance="leaks"}', values: 100+1x1000}
      - {series: 'zhtop_memcg_dying{instance="steady"}', values: 900+0x1000}
      - {series: 'zhtop_memcg_dying{instance="booted"}', values: 0+10x30 300+0x970}
      - {series: 'zhtop_memcg_dying{instance="fixed"}', values: 600+4x400 2200+0x600}
    alert_rule_test:
      - eval_time: 8h
        alertname: MemcgLeak
        exp_alerts:
          - exp_labels: {instance: leaks, severity: warning}
            exp_annotations: {summary: "leaks will pass 10,000 dying memcgs within a week"}
      - {eval_time: 8h, alertname: ManyDyingMemcgs, exp_alerts: []}
  - name: the incident
    interval: 1m
    input_series:
      - {series: 'zhtop_memcg_dying{instance="a"}', values: 68440+0x60}
      - {series: 'zhtop_longest_wait_seconds{instance="a"}', values: 0+0x39 6.6+0x4 0+0x15}
      - {series: 'zhtop_nic_resets_total{instance="a"}', values: 2+0x39 3+0x20}
      - {series: 'zhtop_findings{instance="a",kind="crash_loop",severity="warning"}', values: 1+0x60}
    alert_rule_test:
      - {eval_time: 20m, alertname: NicReset, exp_alerts: []}
      - {eval_time: 20m, alertname: CrashLoop, exp_alerts: []}
      - eval_time: 42m
        alertname: ManyDyingMemcgs
        exp_alerts:
          - exp_labels: {instance: a, severity: critical}
            exp_annotations: {summary: a has 68440 dying memcgs}
      - eval_time: 42m
        alertname: CoreStarvesKernelThreads
        exp_alerts:
          - exp_labels: {instance: a, severity: critical}
            exp_annotations: {summary: A core of a kept its kernel threads waiting for 6.6 s}
      - eval_time: 42m
        alertname: NicReset
        exp_alerts:
          - exp_labels: {instance: a, severity: critical}
            exp_annotations: {summary: A NIC of a was reset}
      - eval_time: 42m
        alertname: CrashLoop
        exp_alerts:
          - exp_labels: {instance: a, kind: crash_loop, severity: warning}
            exp_annotations: {summary: A unit or container on a has been looping for half an hour}
  - name: a recorder that has stopped
    interval: 1m
    input_series:
      - {series: 'zhtop_last_sample_timestamp_seconds{instance="a"}', values: 0+60x10 600+0x30}
    alert_rule_test:
      - {eval_time: 12m, alertname: ZhtopNotRecording, exp_alerts: []}
      - eval_time: 30m
        alertname: ZhtopNotRecording
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations: {summary: zhtop on a is not recording}
