<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/io/github/lagsight/Lagsight">
    <file alias="gtk/help-overlay.ui">help-overlay.ui</file>
    <file>lag-bufferbloat-view.ui</file>
    <file>lag-compare-view.ui</file>
    <file>lag-diagnosis-view.ui</file>
    <file>lag-figure.ui</file>
    <file>lag-geoip-group.ui</file>
    <file>lag-history-page.ui</file>
    <file>lag-history-row.ui</file>
    <file>lag-household-view.ui</file>
    <file>lag-location-group.ui</file>
    <file>lag-monitor-plot.ui</file>
    <file>lag-monitor-view.ui</file>
    <file>lag-network-editor.ui</file>
    <file>lag-networks-group.ui</file>
    <file>lag-preferences.ui</file>
    <file>lag-run-view.ui</file>
    <file>lag-server-card.ui</file>
    <file>lag-test-page.ui</file>
    <file>lag-trend-view.ui</file>
    <file>lag-use-card.ui</file>
    <file>lag-window.ui</file>
    <file>lag-world-view.ui</file>
    <file>style.css</file>
  </gresource>
  <gresource prefix="/io/github/lagsight/Lagsight/icons/scalable/actions">
    <file alias="lag-bufferbloat-symbolic.svg">icons/lag-bufferbloat-symbolic.svg</file>
    <file alias="lag-check-symbolic.svg">icons/lag-check-symbolic.svg</file>
    <file alias="lag-history-symbolic.svg">icons/lag-history-symbolic.svg</file>
    <file alias="lag-household-symbolic.svg">icons/lag-household-symbolic.svg</file>
    <file alias="lag-monitor-symbolic.svg">icons/lag-monitor-symbolic.svg</file>
    <file alias="lag-world-symbolic.svg">icons/lag-world-symbolic.svg</file>
  </gresource>
  <gresource prefix="/io/github/lagsight/Lagsight/icons/scalable/apps">
    <file>io.github.lagsight.Lagsight.svg</file>
  </gresource>
</gresources>
