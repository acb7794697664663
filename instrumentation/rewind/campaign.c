#include "rewind/campaign.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/shm.h>

#include "base/syscall.h"
#include "base/text.h"
#include "rewind/os.h"
#include "rewind/zone.h"

struct campaign campaign;
static int segment_id;

static void aim_at(struct control *control) {
  struct control_server *server =
      &control->servers[campaign.is_cmplog ? CONTROL_CMPLOG : CONTROL_MAIN];
  campaign.control = control;
  campaign.status = &server->status;
  campaign.observations = &server->observations;
}

bool campaign_join(const char *id, bool is_cmplog) {
  struct shmid_ds segment = {0};
  segment_id = (int)text_parse(&id, 10);
  raw_syscall(SYS_shmctl, segment_id, IPC_STAT, &segment);
  long address =
      segment.shm_segsz < sizeof(struct control) ? -1 : raw_syscall(SYS_shmat, segment_id);
  if (syscall_failed(address)) return false;
  campaign.is_cmplog = is_cmplog;
  campaign.server_pid = (int)raw_syscall(SYS_getpid);
  aim_at((struct control *)address);
  if (campaign.control->magic != CONTROL_MAGIC ||
      campaign.control->bytes != sizeof(struct control) ||
      campaign.control->setup.engine_pid != raw_syscall(SYS_getppid)) {
    campaign_leave();
    return false;
  }
  campaign.status->server_pid = campaign.server_pid;
  return true;
}

void campaign_leave(void) { raw_syscall(SYS_shmdt, campaign.control); }

bool campaign_move_to_zone(void) {
  struct control *control = zone_attach_shared(segment_id, sizeof *control);
  if (!control) return false;
  campaign_leave();
  aim_at(control);
  return true;
}

void campaign_refuse(const char *reason) {
  text_format(campaign.status->refusal, sizeof campaign.status->refusal, "%s", reason);
  campaign.status->attachment = CONTROL_REFUSED;
}

bool campaign_is_refused(void) { return campaign.status->attachment == CONTROL_REFUSED; }

void campaign_end(void) {
  raw_syscall(SYS_kill, -campaign.server_pid, SIGKILL);
  os_exit(1);
}

void campaign_fail(const char *reason) {
  if (raw_syscall(SYS_getpid) == campaign.server_pid)
    text_format(campaign.status->failure, sizeof campaign.status->failure, "%s", reason);
  os_exit(1);
}

void campaign_protect(void) {
  raw_syscall(SYS_mprotect, campaign.control, sizeof *campaign.control, PROT_READ);
  raw_syscall(SYS_mprotect, campaign.observations, sizeof *campaign.observations,
              PROT_READ | PROT_WRITE);
}
