# An OTLP receiver that shares no code with our exporter: it embeds the OpenTelemetry Collector's.
conda_tool otel-tui otel-tui=0.7.1 otel-tui
