client_sources += files(
)
