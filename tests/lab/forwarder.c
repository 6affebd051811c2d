/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* A link whose true queue is known. It joins two TUN devices, "line" towards the client and "net"
 * towards the servers, and puts each packet through these stages:
 *
 *   up:    loss, the line's queue, the server's delay, the server's own queue
 *   down:  the server's own queue, the server's delay, loss, the line's queue
 *
 * A server is told by the last byte of its address. The program prints "ready" once the devices
 * exist. On standard input, "c" cuts the link and "r" restores it; end of file ends the program. */

#include "config.h"

#include <fcntl.h>
#include <glib.h>
#include <linux/if_tun.h>
#include <linux/virtio_net.h>
#include <math.h>
#include <net/if.h>
#include <netinet/in.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <unistd.h>

#define MTU 1500
#define MIN_BUFFER_BYTES (3 * MTU)
#define MAX_FRAME_BYTES (sizeof (struct virtio_net_hdr) + G_MAXUINT16)
#define N_PATHS 256
#define SAMPLE_US 2000
#define READ_BATCH 256
#define REAL_TIME_PRIORITY 20

/* Waking for every packet of a fast link would take half a core, so a busy link moves in steps. */
#define BUSY_PACKETS 16
#define BATCH_US 250

/* Shorter TCP segments are pings and control messages, which are not part of a load's goodput. */
#define MIN_LOAD_PAYLOAD 400

typedef enum
{
  DOWN,
  UP,
  N_DIRECTIONS
} Direction;

typedef enum
{
  LINE_QUEUE,
  PATH_QUEUE,
  DELIVERY
} Stage;

/* First in, first out, dropping what does not fit, like the kernel's bfifo. The rate counts whole
 * IP packets. */
typedef struct
{
  double mbps; /* 0 is no queue at all. */
  double buffer_ms;
  double free_at_us;
} Queue;

typedef struct
{
  double round_trip_ms;
  Queue queues[N_DIRECTIONS];
} Path;

typedef struct
{
  double due_us;
  Stage stage;
  Direction direction;
  Path *path;
  guint8 protocol;
  guint16 client_port;
  gsize tcp_payload;
  gsize size; /* On the wire, where each segment has headers of its own. */
  gsize frame_size;
  guint8 frame[]; /* As TUN gives it: a virtio header, then the IP packet. */
} Packet;

typedef struct
{
  int exit_fd;
  Queue line;
  double loss_percent;
  double flow_clear_us[G_MAXUINT16 + 1]; /* By client port: when its last packet will have left. */

  double late_us;     /* How long after its time the last packet was delivered. */
  guint64 load_bytes; /* TCP payload delivered. */
  guint udp_offered;
  guint udp_dropped;
} Side;

static Side sides[N_DIRECTIONS];
static Path paths[N_PATHS];
static GSequence *schedule;
static GRand *chance;
static gboolean flow_queueing;
static gboolean offloading;
static gboolean cut;

static FILE *log_file;
static gint64 unix_offset_us;
static double next_sample_us;

static double
get_wait_us (const Queue *queue, double now_us)
{
  return MAX (0, queue->free_at_us - now_us);
}

/* Writes every sample that is due by @now_us. Queues change only at events, so the samples can be
 * written afterwards and need no timer. */
static void
log_until (double now_us)
{
  while (next_sample_us <= now_us)
    {
      fprintf (log_file, "%lld %d", llround (next_sample_us) + unix_offset_us, cut);
      for (const Side *side = sides; side < sides + N_DIRECTIONS; side++)
        fprintf (log_file, " %.0f %.0f %" G_GUINT64_FORMAT " %u %u",
                 get_wait_us (&side->line, next_sample_us), side->late_us, side->load_bytes,
                 side->udp_offered, side->udp_dropped);
      fputc ('\n', log_file);

      next_sample_us += SAMPLE_US;
    }
}

static int
compare_due (gconstpointer a, gconstpointer b, gpointer data)
{
  double difference = ((const Packet *) a)->due_us - ((const Packet *) b)->due_us;

  return (difference > 0) - (difference < 0);
}

static double
get_sending_us (const Queue *queue, const Packet *packet)
{
  return (double) packet->size * 8 / queue->mbps;
}

static gboolean
pass_queue (Queue *queue, Packet *packet)
{
  if (queue->mbps == 0)
    return TRUE;
  if (get_wait_us (queue, packet->due_us) + get_sending_us (queue, packet) >
      MAX (queue->buffer_ms * 1000, MIN_BUFFER_BYTES * 8 / queue->mbps))
    return FALSE;

  queue->free_at_us = MAX (queue->free_at_us, packet->due_us) + get_sending_us (queue, packet);
  packet->due_us = queue->free_at_us;

  return TRUE;
}

static gboolean
pass_line (Side *side, Packet *packet)
{
  double *flow_clear_us = &side->flow_clear_us[packet->client_port];

  if (cut || g_rand_double_range (chance, 0, 100) < side->loss_percent)
    return FALSE;

  /* As in fq_codel, a flow with nothing queued goes first; it still uses up the line's time. */
  if (flow_queueing && *flow_clear_us <= packet->due_us && packet->tcp_payload < MIN_LOAD_PAYLOAD)
    {
      side->line.free_at_us += get_sending_us (&side->line, packet);
      packet->due_us += get_sending_us (&side->line, packet);
      return TRUE;
    }

  if (!pass_queue (&side->line, packet))
    return FALSE;

  *flow_clear_us = packet->due_us;
  return TRUE;
}

/* Takes the packet through its stage. Returns FALSE when that was its last. */
static gboolean
advance (Packet *packet)
{
  Side *side = &sides[packet->direction];
  Stage first = packet->direction == UP ? LINE_QUEUE : PATH_QUEUE;

  if (packet->stage == DELIVERY)
    {
      if (write (side->exit_fd, packet->frame, packet->frame_size) > 0 &&
          packet->tcp_payload >= MIN_LOAD_PAYLOAD)
        side->load_bytes += packet->tcp_payload;
      return FALSE;
    }

  if (packet->stage == LINE_QUEUE ? !pass_line (side, packet)
                                  : !pass_queue (&packet->path->queues[packet->direction], packet))
    {
      side->udp_dropped += packet->protocol == IPPROTO_UDP;
      return FALSE;
    }

  if (packet->stage != first)
    {
      packet->stage = DELIVERY;
      return TRUE;
    }

  packet->stage = first == LINE_QUEUE ? PATH_QUEUE : LINE_QUEUE;
  packet->due_us += packet->path->round_trip_ms * 1000 / 2;
  return TRUE;
}

/* Returns when the next packet is due. */
static double
run_schedule (double now_us)
{
  while (!g_sequence_is_empty (schedule))
    {
      GSequenceIter *first = g_sequence_get_begin_iter (schedule);
      Packet *packet = g_sequence_get (first);

      if (packet->due_us > now_us)
        return packet->due_us;

      log_until (packet->due_us);
      if (packet->stage == DELIVERY)
        sides[packet->direction].late_us = (double) g_get_monotonic_time () - packet->due_us;

      /* Packets that are due at the same time stay in the order of their insertion. */
      g_sequence_remove (first);
      if (advance (packet))
        g_sequence_insert_sorted (schedule, packet, compare_due, NULL);
      else
        g_free (packet);
    }

  return now_us + G_USEC_PER_SEC;
}

static void
parse (Packet *packet)
{
  struct virtio_net_hdr offload;
  const guint8 *ip = packet->frame + sizeof offload;
  gboolean up = packet->direction == UP;
  gboolean ipv6 = ip[0] >> 4 == 6;
  gsize header_size = ipv6 ? 40 : (ip[0] & 0xfu) * 4;
  const guint8 *transport = ip + header_size;
  const guint8 *client_port = transport + (up ? 0 : 2);

  memcpy (&offload, packet->frame, sizeof offload);
  packet->size = packet->frame_size - sizeof offload;
  packet->path = &paths[ipv6 ? ip[up ? 39 : 23] : ip[up ? 19 : 15]];
  packet->protocol = ip[ipv6 ? 6 : 9];
  packet->stage = up ? LINE_QUEUE : PATH_QUEUE;

  if (packet->protocol == IPPROTO_TCP || packet->protocol == IPPROTO_UDP)
    packet->client_port = (guint16) (client_port[0] << 8 | client_port[1]);
  if (packet->protocol == IPPROTO_TCP)
    packet->tcp_payload = packet->size - header_size - (transport[12] >> 4) * 4u;
  if (offload.gso_type != VIRTIO_NET_HDR_GSO_NONE)
    packet->size +=
        (packet->tcp_payload - 1) / offload.gso_size * (packet->size - packet->tcp_payload);
}

static void
receive (Direction direction)
{
  for (int i = 0; i < READ_BATCH; i++)
    {
      static guint8 frame[MAX_FRAME_BYTES];
      gssize size = read (sides[direction == UP ? DOWN : UP].exit_fd, frame, sizeof frame);
      Packet *packet;

      if (size <= 0)
        return;

      packet = g_malloc0 (sizeof *packet + (gsize) size);
      packet->frame_size = (gsize) size;
      memcpy (packet->frame, frame, packet->frame_size);
      packet->direction = direction;
      packet->due_us = (double) g_get_monotonic_time ();
      parse (packet);
      sides[direction].udp_offered += packet->protocol == IPPROTO_UDP;
      g_sequence_insert_sorted (schedule, packet, compare_due, NULL);
    }
}

/* Returns FALSE at the end of the input. */
static gboolean
obey_command (void)
{
  char command;
  gboolean open = read (STDIN_FILENO, &command, 1) == 1;

  run_schedule ((double) g_get_monotonic_time ());
  log_until ((double) g_get_monotonic_time ());
  if (open && (command == 'c' || command == 'r'))
    cut = command == 'c';

  return open;
}

static void
forward (void)
{
  struct pollfd fds[] = {
    { STDIN_FILENO, POLLIN },
    { sides[DOWN].exit_fd, POLLIN },
    { sides[UP].exit_fd, POLLIN },
  };

  do
    {
      gint64 now_us;
      gint64 wait_us;

      if (fds[1].revents != 0)
        receive (UP);
      if (fds[2].revents != 0)
        receive (DOWN);

      now_us = g_get_monotonic_time ();
      wait_us = (gint64) ceil (run_schedule ((double) now_us)) - now_us;
      if (wait_us < BATCH_US && g_sequence_get_length (schedule) > BUSY_PACKETS)
        g_usleep (BATCH_US);

      wait_us = MAX (0, now_us + wait_us - g_get_monotonic_time ());
      ppoll (fds, G_N_ELEMENTS (fds),
             &(struct timespec){ wait_us / G_USEC_PER_SEC, wait_us % G_USEC_PER_SEC * 1000 }, NULL);
    }
  while (fds[0].revents == 0 || obey_command ());
}

static int
open_tun (const char *name)
{
  struct ifreq request = { .ifr_flags = IFF_TUN | IFF_NO_PI | IFF_VNET_HDR };
  int fd = open ("/dev/net/tun", O_RDWR | O_NONBLOCK);

  g_strlcpy (request.ifr_name, name, sizeof request.ifr_name);
  if (fd >= 0 && ioctl (fd, TUNSETIFF, &request) == 0 &&
      ioctl (fd, TUNSETOFFLOAD, offloading ? TUN_F_CSUM | TUN_F_TSO4 | TUN_F_TSO6 : 0) == 0)
    return fd;

  perror ("/dev/net/tun");
  exit (EXIT_FAILURE);
}

/* Reads "N,ROUND-TRIP-MS,DOWN-MBPS,UP-MBPS,BUFFER-MS". */
static gboolean
path_cb (const char *option, const char *text, gpointer data, GError **error)
{
  g_auto (GStrv) fields = g_strsplit (text, ",", -1);
  guint64 number;

  if (g_strv_length (fields) != 5 ||
      !g_ascii_string_to_unsigned (fields[0], 10, 0, N_PATHS - 1, &number, NULL))
    return FALSE;

  paths[number].round_trip_ms = g_ascii_strtod (fields[1], NULL);
  for (Direction each = DOWN; each < N_DIRECTIONS; each++)
    paths[number].queues[each] = (Queue){ .mbps = g_ascii_strtod (fields[2 + each], NULL),
                                          .buffer_ms = g_ascii_strtod (fields[4], NULL) };

  return TRUE;
}

int
main (int argc, char **argv)
{
  g_autoptr (GOptionContext) context = g_option_context_new ("LOG");
  g_autoptr (GError) error = NULL;
  const GOptionEntry options[] = {
    { "down-mbps", 0, 0, G_OPTION_ARG_DOUBLE, &sides[DOWN].line.mbps, "Line rate", "MBPS" },
    { "up-mbps", 0, 0, G_OPTION_ARG_DOUBLE, &sides[UP].line.mbps, "Line rate", "MBPS" },
    { "down-buffer", 0, 0, G_OPTION_ARG_DOUBLE, &sides[DOWN].line.buffer_ms, "Line buffer", "MS" },
    { "up-buffer", 0, 0, G_OPTION_ARG_DOUBLE, &sides[UP].line.buffer_ms, "Line buffer", "MS" },
    { "down-loss", 0, 0, G_OPTION_ARG_DOUBLE, &sides[DOWN].loss_percent, "Random loss", "PERCENT" },
    { "up-loss", 0, 0, G_OPTION_ARG_DOUBLE, &sides[UP].loss_percent, "Random loss", "PERCENT" },
    { "flow-queueing", 0, 0, G_OPTION_ARG_NONE, &flow_queueing, "Serve sparse flows first", NULL },
    { "offload", 0, 0, G_OPTION_ARG_NONE, &offloading, "Move TCP segments in bundles", NULL },
    { "path", 0, 0, G_OPTION_ARG_CALLBACK, path_cb, "The path to server N; a rate of 0 is no limit",
      "N,ROUND-TRIP-MS,DOWN-MBPS,UP-MBPS,BUFFER-MS" },
    { NULL },
  };

  g_option_context_add_main_entries (context, options, NULL);
  if (!g_option_context_parse (context, &argc, &argv, &error) || argc != 2)
    {
      g_printerr ("%s\n", error != NULL ? error->message : "Name one log file");
      return 2;
    }

  log_file = fopen (argv[1], "w");
  if (log_file == NULL)
    {
      perror (argv[1]);
      return EXIT_FAILURE;
    }

  fputs ("unix_us cut down_wait_us down_late_us down_bytes down_udp down_udp_dropped "
         "up_wait_us up_late_us up_bytes up_udp up_udp_dropped\n",
         log_file);

  /* Without the privilege the link is only less punctual, which the log shows. */
  sched_setscheduler (0, SCHED_FIFO, &(struct sched_param){ REAL_TIME_PRIORITY });
  prctl (PR_SET_TIMERSLACK, 1000);

  sides[DOWN].exit_fd = open_tun ("line");
  sides[UP].exit_fd = open_tun ("net");
  schedule = g_sequence_new (NULL);
  chance = g_rand_new_with_seed (1);
  unix_offset_us = g_get_real_time () - g_get_monotonic_time ();
  next_sample_us = (double) g_get_monotonic_time ();

  puts ("ready");
  fflush (stdout);
  forward ();

  return fclose (log_file) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
