#include "diagnose/causes.h"

const Family *const families[] = {
    &card_family,    &host_family,  &link_family, &peer_family,
    &symptom_family, &study_family, &tune_family, &program_family,
    &fleet_family,   &paste_family, NULL,
};
