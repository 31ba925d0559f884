!mod$ v1 sum:8916ef82cd9fbbb8
!need$ 0cda9934ede964de i openacc
module devices
use,intrinsic::openacc,only:acc_get_device_type
use,intrinsic::openacc,only:acc_device_kind
end
