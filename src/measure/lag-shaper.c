/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "measure/lag-shaper.h"

#include <glib/gi18n.h>
#include <math.h>

#define MTU_BYTES 1500.0
#define FAST_CABLE_MBPS 760.0

typedef struct
{
  guint overhead_bytes;
  guint min_packet_bytes;
  gboolean atm;
} Framing;

/* The values of OpenWrt's SQM guide. Too much overhead is safer than too little. */
static Framing
get_framing (LagLink link, double down_mbps)
{
  switch (link)
    {
    case LAG_LINK_FIBRE:
      return (Framing){ 44, 84 };
    case LAG_LINK_CABLE:
      return down_mbps >= FAST_CABLE_MBPS ? (Framing){ 42, 84 } : (Framing){ 22, 64 };
    case LAG_LINK_VDSL_PPPOE:
      return (Framing){ 34, 68 };
    case LAG_LINK_VDSL:
      return (Framing){ 26, 68 };
    case LAG_LINK_VDSL_100:
      return (Framing){ 42, 84 };
    case LAG_LINK_ADSL:
      return (Framing){ 44, 96, TRUE };
    default:
      return (Framing){ 44, 96 };
    }
}

double
lag_shaper_efficiency (LagLink link, double down_mbps, guint ip_version)
{
  Framing framing = get_framing (link, down_mbps);
  double header_bytes = ip_version == 6 ? 72 : 52; /* IP, and TCP with timestamps. */
  double wire_bytes = MTU_BYTES + framing.overhead_bytes;

  if (framing.atm)
    wire_bytes = ceil (wire_bytes / 48) * 53;
  return (MTU_BYTES - header_bytes) / wire_bytes;
}

/* OpenWrt reads 0 as "do not shape". */
static double
kbit (double mbps)
{
  return isnan (mbps) ? 0 : round (mbps * 1000);
}

char *
lag_shaper_write_openwrt (LagLink link, double down_mbps, const double mbps[LAG_N_DIRECTIONS])
{
  Framing framing = get_framing (link, down_mbps);

  return g_strdup_printf (
      "# Needs the package luci-app-sqm. Turn off any other SQM queue on the WAN.\n"
      "uci set sqm.lagsight=queue\n"
      "uci set sqm.lagsight.enabled=1\n"
      "uci set sqm.lagsight.interface=\"$(ifstatus wan | jsonfilter -e @.l3_device)\"\n"
      "uci set sqm.lagsight.download=%.0f\n"
      "uci set sqm.lagsight.upload=%.0f\n"
      "uci set sqm.lagsight.qdisc=cake\n"
      "uci set sqm.lagsight.script=piece_of_cake.qos\n"
      "uci set sqm.lagsight.linklayer=%s\n"
      "uci set sqm.lagsight.overhead=%u\n"
      "uci set sqm.lagsight.linklayer_advanced=1\n"
      "uci set sqm.lagsight.tcMPU=%u\n"
      "uci commit sqm\n"
      "/etc/init.d/sqm enable\n"
      "/etc/init.d/sqm restart\n",
      kbit (mbps[LAG_DOWN]), kbit (mbps[LAG_UP]), framing.atm ? "atm" : "ethernet",
      framing.overhead_bytes, framing.min_packet_bytes);
}

char *
lag_shaper_write_tc (LagLink link, double down_mbps, const double mbps[LAG_N_DIRECTIONS])
{
  Framing framing = get_framing (link, down_mbps);
  g_autofree char *frames =
      g_strdup_printf ("overhead %u mpu %u %s", framing.overhead_bytes, framing.min_packet_bytes,
                       framing.atm ? "atm" : "noatm");
  GString *text = g_string_new (
      "# As root on the router. Set WAN to the interface that faces the modem.\nWAN=eth0\n");

  if (!isnan (mbps[LAG_UP]))
    g_string_append_printf (
        text, "tc qdisc replace dev $WAN root cake bandwidth %.0fkbit %s nat dual-srchost\n",
        kbit (mbps[LAG_UP]), frames);
  if (!isnan (mbps[LAG_DOWN]))
    g_string_append_printf (
        text,
        "ip link add name ifb-wan type ifb\n"
        "ip link set ifb-wan up\n"
        "tc qdisc replace dev $WAN handle ffff: ingress\n"
        "tc filter add dev $WAN parent ffff: matchall action mirred egress redirect dev ifb-wan\n"
        "tc qdisc replace dev ifb-wan root cake bandwidth %.0fkbit %s besteffort nat dual-dsthost "
        "ingress\n",
        kbit (mbps[LAG_DOWN]), frames);
  return g_string_free (text, FALSE);
}

char *
lag_shaper_write_rate (double mbps)
{
  return g_strdup_printf ("%g %s", mbps, _ ("Mbit/s"));
}

static char *
describe_rate (double mbps)
{
  g_autofree char *rate = lag_shaper_write_rate (mbps);

  if (isnan (mbps))
    return g_strdup (_ ("no limit"));
  return g_strdup_printf (_ ("%s (%.0f kbit/s)"), rate, kbit (mbps));
}

char *
lag_shaper_write_settings (LagLink link, double down_mbps, const double mbps[LAG_N_DIRECTIONS])
{
  Framing framing = get_framing (link, down_mbps);
  g_autofree char *down = describe_rate (mbps[LAG_DOWN]);
  g_autofree char *up = describe_rate (mbps[LAG_UP]);

  return g_strdup_printf (_ ("Download: %s\n"
                             "Upload: %s\n"
                             "Queue: cake, or else fq_codel\n"
                             "Link layer: %s\n"
                             "Overhead: %u bytes\n"
                             "Smallest packet (MPU): %u bytes\n"),
                          down, up, framing.atm ? "ATM" : "Ethernet", framing.overhead_bytes,
                          framing.min_packet_bytes);
}
