!mod$ v1 sum:95dae1385f754d41
!need$ 0cda9934ede964de n openacc
module fields
use openacc,only:openacc_version
use openacc,only:acc_device_kind
use openacc,only:acc_device_none
use openacc,only:acc_device_default
use openacc,only:acc_device_host
use openacc,only:acc_device_not_host
use openacc,only:acc_device_nvidia
use openacc,only:acc_device_radeon
use openacc,only:acc_device_current
use openacc,only:acc_device_multicore
use openacc,only:acc_device_discrete
use openacc,only:acc_device_opencl
use openacc,only:acc_device_property_kind
use openacc,only:acc_device_property
use openacc,only:acc_property_memory
use openacc,only:acc_property_free_memory
use openacc,only:acc_property_shared_memory_support
use openacc,only:acc_property_name
use openacc,only:acc_property_vendor
use openacc,only:acc_property_driver
use openacc,only:acc_handle_kind
use openacc,only:acc_async_sync
use openacc,only:acc_async_default
use openacc,only:acc_async_noval
use openacc,only:acc_get_num_devices
use openacc,only:acc_set_device_type
use openacc,only:acc_get_device_type
use openacc,only:acc_set_device_num
use openacc,only:acc_get_device_num
use openacc,only:acc_get_property
use openacc,only:acc_get_property_string
use openacc,only:acc_init
use openacc,only:acc_init_device
use openacc,only:acc_shutdown
use openacc,only:acc_shutdown_device
use openacc,only:acc_on_device
use openacc,only:acc_async_test
use openacc,only:acc_async_test_device
use openacc,only:acc_async_test_all
use openacc,only:acc_async_test_all_device
use openacc,only:acc_wait
use openacc,only:acc_wait_device
use openacc,only:acc_wait_async
use openacc,only:acc_wait_device_async
use openacc,only:acc_wait_all
use openacc,only:acc_wait_all_device
use openacc,only:acc_wait_all_async
use openacc,only:acc_wait_all_device_async
use openacc,only:acc_wait_any
use openacc,only:acc_wait_any_device
use openacc,only:acc_async_wait
use openacc,only:acc_async_wait_all
use openacc,only:acc_get_default_async
use openacc,only:acc_get_cuda_stream
use openacc,only:acc_set_default_async
use openacc,only:acc_malloc
use openacc,only:acc_free
use openacc,only:acc_map_data
use openacc,only:acc_unmap_data
use openacc,only:acc_deviceptr
use openacc,only:acc_hostptr
use openacc,only:acc_memcpy_to_device
use openacc,only:acc_memcpy_to_device_async
use openacc,only:acc_memcpy_from_device
use openacc,only:acc_memcpy_from_device_async
use openacc,only:acc_memcpy_device
use openacc,only:acc_memcpy_device_async
use openacc,only:acc_attach
use openacc,only:acc_attach_async
use openacc,only:acc_detach
use openacc,only:acc_detach_async
use openacc,only:acc_detach_finalize
use openacc,only:acc_detach_finalize_async
use openacc,only:acc_copyin
use openacc,only:acc_pcopyin
use openacc,only:acc_present_or_copyin
use openacc,only:acc_copyin_async
use openacc,only:acc_create
use openacc,only:acc_pcreate
use openacc,only:acc_present_or_create
use openacc,only:acc_create_async
use openacc,only:acc_copyout
use openacc,only:acc_copyout_async
use openacc,only:acc_copyout_finalize
use openacc,only:acc_copyout_finalize_async
use openacc,only:acc_delete
use openacc,only:acc_delete_async
use openacc,only:acc_delete_finalize
use openacc,only:acc_delete_finalize_async
use openacc,only:acc_update_device
use openacc,only:acc_update_device_async
use openacc,only:acc_update_self
use openacc,only:acc_update_self_async
use openacc,only:acc_is_present
use openacc,only:acc_memcpy_d2d
use openacc,only:acc_memcpy_d2d_async
use openacc,only:openacc$openacc$update_device_whole=>update_device_whole
private::openacc$openacc$update_device_whole
integer(4)::factor
!$acc declare create(factor)
integer(4),allocatable::field(:)
!$acc declare create(field)
interface
function newer(i)
integer(4),value::i
integer(4)::newer
!$acc routine seq
end
end interface
contains
function scaled(i)
integer(4),value::i
integer(4)::scaled
!$acc routine seq
end
subroutine add_scaled(row)
integer(4)::row(:)
!$acc routine vector
end
subroutine fill(n)
integer(4)::n
end
function total(a)
integer(4)::a(:,:)
integer(4)::total
end
end
