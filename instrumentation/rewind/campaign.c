#include "rewind/campaign.h"

#include <sys/mman.h>

#include "base/syscall.h"
#include "base/text.h"
#include "rewind/os.h"
#include "rewind/zone.h"

struct campaign campaign;

bool campaign_join(const char *segment_id, bool is_cmplog) {
  struct control *control = zone_attach_shared((int)text_parse(&segment_id, 10), sizeof *control);
  if (!control) return false;
  if (control->magic != CONTROL_MAGIC || control->bytes != sizeof *control ||
      control->setup.engine_pid != raw_syscall(SYS_getppid)) {
    zone_unmap(control, sizeof *control);
    return false;
  }
  struct control_server *server = &control->servers[is_cmplog ? CONTROL_CMPLOG : CONTROL_MAIN];
  campaign = (struct campaign){control, &server->status, &server->observations, is_cmplog,
                               (int)raw_syscall(SYS_getpid)};
  campaign.status->server_pid = campaign.server_pid;
  return true;
}

void campaign_refuse(const char *reason) {
  text_format(campaign.status->refusal, sizeof campaign.status->refusal, "%s", reason);
  campaign.status->attachment = CONTROL_REFUSED;
}

bool campaign_is_refused(void) { return campaign.status->attachment == CONTROL_REFUSED; }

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
