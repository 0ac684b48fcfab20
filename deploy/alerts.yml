groups:
  - name: zhtop
    rules:
      # Fires while there are still days to spare: at 1,500 a day, six days before there are 10,000.
      - alert: MemcgLeak
        expr: zhtop_memcg_dying > 500 and predict_linear(zhtop_memcg_dying[6h], 7 * 86400) > 10000 and deriv(zhtop_memcg_dying[30m]) > 0
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} will pass 10,000 dying memcgs within a week"
      - alert: ManyDyingMemcgs
        expr: zhtop_memcg_dying >= 10000
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} has {{ $value }} dying memcgs"
      - alert: CoreStarvesKernelThreads
        expr: zhtop_longest_wait_seconds > 1
        labels:
          severity: critical
        annotations:
          summary: "A core of {{ $labels.instance }} kept its kernel threads waiting for {{ $value }} s"
      - alert: NicReset
        expr: increase(zhtop_nic_resets_total[15m]) > 0
        labels:
          severity: critical
        annotations:
          summary: "A NIC of {{ $labels.instance }} was reset"
      - alert: CrashLoop
        expr: zhtop_findings{kind="crash_loop", severity="warning"} > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "A unit or container on {{ $labels.instance }} has been looping for half an hour"
      # node_exporter goes on serving the last file after the recorder has stopped.
      - alert: ZhtopNotRecording
        expr: time() - zhtop_last_sample_timestamp_seconds > 300 or zhtop_recording == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "zhtop on {{ $labels.instance }} is not recording"
