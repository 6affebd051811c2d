/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <adwaita.h>

G_BEGIN_DECLS

/* Small things that many views do to stock widgets. Text is always plain, never markup. */

#define LAG_RESOURCES "/io/github/lagsight/Lagsight/"
#define LAG_UI(name) LAG_RESOURCES name ".ui"

/* NULL hides the label. The second frees the text. */
void lag_label_show (GtkLabel *label, const char *text);
void lag_label_take (GtkLabel *label, char *text);

/* A label that wraps. `css_class` may be NULL. */
GtkWidget *lag_paragraph_new (const char *text, const char *css_class);

/* `subtitle` and `icon_name` may be NULL. */
AdwActionRow *lag_row_new (const char *title, const char *subtitle, const char *icon_name);

/* Adds an icon button to the end of a row. */
GtkWidget *lag_row_add_button (AdwActionRow *row, const char *icon_name, const char *label);

void lag_box_clear (GtkBox *box);
void lag_list_box_clear (GtkListBox *list);

/* GTK offers screen readers the pages that are out of sight too. The first of these switches a
 * stack's page and hides the rest; the second withdraws a page of any other container whenever it
 * is not on the screen. */
void lag_stack_show (GtkStack *stack, gpointer page);
void lag_widget_withdraw_when_unseen (GtkWidget *page);

/* Names a widget for screen readers, and explains it to them and under the pointer. */
void lag_widget_explain (GtkWidget *widget, const char *name, const char *explanation);

/* Gives a widget one of the classes "success", "warning" and "error", or for NULL none. */
void lag_widget_set_tone (GtkWidget *widget, const char *tone);

G_END_DECLS
