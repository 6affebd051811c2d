/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

/* A link whose true state is known. It joins two TUN devices, "line" towards the client and "net"
 * towards the servers, and puts each packet through these stages:
 *
 *   up:    loss, the line's queue, the server's delay, the server's own queue, holding
 *   down:  the server's own queue, the server's delay, loss, the line's queue, holding
 *
 * A server is told by the last byte of its address. The program prints "ready" once the devices
 * exist. On standard input, "c" cuts the link and "r" restores it; end of file ends the program. */

#include "config.h"

#include "forwarder-options.h"

#include <fcntl.h>
#include <linux/if_tun.h>
#include <math.h>
#include <net/if.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <unistd.h>

#define SAMPLE_US 2000
#define READ_BATCH 256
#define REAL_TIME_PRIORITY 20

/* Waking for every packet of a fast link would take half a core, so a busy link moves in steps. */
#define BUSY_PACKETS 16
#define BATCH_US 250

/* Where a direction's packets leave. */
typedef struct
{
  int fd;
  double late_us;     /* How long after its time the last packet was delivered. */
  guint64 load_bytes; /* TCP payload delivered. */
} Exit;

static Link model;
static Exit exits[N_DIRECTIONS];
static GSequence *schedule;
static gboolean offloading;

static FILE *log_file;
static gint64 start_us;
static gint64 start_unix_us;
static double next_sample_us;

static double
get_now_us (void)
{
  return (double) (g_get_monotonic_time () - start_us);
}

static void
log_header (void)
{
  static const char *const columns[] = { "wait_us",         "backlog_us",     "held_us",
                                         "late_us",         "bytes",          "udp",
                                         "udp_dropped",     "udp_overflowed", "pings",
                                         "pings_overflowed" };

  fputs ("unix_us cut", log_file);
  for (Direction each = DOWN; each < N_DIRECTIONS; each++)
    for (gsize i = 0; i < G_N_ELEMENTS (columns); i++)
      fprintf (log_file, " %s_%s", each == DOWN ? "down" : "up", columns[i]);
  fputc ('\n', log_file);
}

/* Writes every sample that is due by @now_us. Queues change only at events, so the samples can be
 * written afterwards and need no timer. */
static void
log_until (double now_us)
{
  while (next_sample_us <= now_us)
    {
      fprintf (log_file, "%lld %d", llround (next_sample_us) + start_unix_us, model.cut);
      for (Direction each = DOWN; each < N_DIRECTIONS; each++)
        {
          Side *side = &model.sides[each];

          fprintf (log_file, " %lld %lld %lld %lld %" G_GUINT64_FORMAT " %u %u %u %u %u",
                   llround (queue_get_wait_us (&side->queue, next_sample_us)),
                   llround (queue_get_backlog_us (&side->queue, next_sample_us)),
                   llround (side->held_us), llround (exits[each].late_us), exits[each].load_bytes,
                   side->udp_offered, side->udp_dropped, side->udp_overflowed, side->pings_offered,
                   side->pings_overflowed);
        }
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

static void
deliver (const Packet *packet)
{
  Exit *out = &exits[packet->direction];

  out->late_us = get_now_us () - packet->due_us;
  if (write (out->fd, packet->frame, packet->frame_size) > 0 &&
      packet->tcp_payload >= MIN_LOAD_PAYLOAD)
    out->load_bytes += packet->tcp_payload;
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
      g_sequence_remove (first);
      if (packet->stage == DELIVERY)
        deliver (packet);

      /* Packets that are due at the same time stay in the order of their insertion. */
      if (packet->stage != DELIVERY && link_advance (&model, packet))
        g_sequence_insert_sorted (schedule, packet, compare_due, NULL);
      else
        g_free (packet);
    }

  return now_us + G_USEC_PER_SEC;
}

static void
receive (Direction direction)
{
  for (int i = 0; i < READ_BATCH; i++)
    {
      Packet *packet = packet_read (exits[direction == UP ? DOWN : UP].fd, direction);

      if (packet == NULL)
        return;

      packet->due_us = get_now_us ();
      g_sequence_insert_sorted (schedule, packet, compare_due, NULL);
    }
}

/* Returns FALSE at the end of the input. */
static gboolean
obey_command (void)
{
  char command;
  gboolean open = read (STDIN_FILENO, &command, 1) == 1;
  double now_us = get_now_us ();

  run_schedule (now_us);
  log_until (now_us);
  if (open && (command == 'c' || command == 'r'))
    model.cut = command == 'c';

  return open;
}

static void
forward (void)
{
  struct pollfd fds[] = {
    { STDIN_FILENO, POLLIN },
    { exits[DOWN].fd, POLLIN },
    { exits[UP].fd, POLLIN },
  };

  do
    {
      double due_us;
      gint64 wait_us;

      if (fds[1].revents != 0)
        receive (UP);
      if (fds[2].revents != 0)
        receive (DOWN);

      due_us = run_schedule (get_now_us ());
      if (due_us - get_now_us () < BATCH_US && g_sequence_get_length (schedule) > BUSY_PACKETS)
        g_usleep (BATCH_US);

      wait_us = (gint64) fmax (0, ceil (due_us - get_now_us ()));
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

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;

  if (!options_parse (&model, &offloading, &argc, &argv, &error) || argc != 2)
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
  log_header ();

  /* Without the privilege the link is only less punctual, which the log shows. */
  sched_setscheduler (0, SCHED_FIFO, &(struct sched_param){ REAL_TIME_PRIORITY });
  prctl (PR_SET_TIMERSLACK, 1000);

  exits[DOWN].fd = open_tun ("line");
  exits[UP].fd = open_tun ("net");
  schedule = g_sequence_new (NULL);
  start_us = g_get_monotonic_time ();
  start_unix_us = g_get_real_time ();

  puts ("ready");
  fflush (stdout);
  forward ();

  return fclose (log_file) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
