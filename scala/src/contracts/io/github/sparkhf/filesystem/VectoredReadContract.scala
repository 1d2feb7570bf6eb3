package io.github.sparkhf.filesystem

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.contract.AbstractContractVectoredReadTest
import org.apache.hadoop.fs.contract.AbstractFSContract
import org.apache.hadoop.fs.contract.ContractOptions

class VectoredReadContract(buffers: String) extends AbstractContractVectoredReadTest(buffers) {
  override def createContract(conf: Configuration): AbstractFSContract = {
    val contract = new BucketContract(conf)
    conf.setBoolean(contract.getConfKey(ContractOptions.VECTOR_IO_EARLY_EOF_CHECK), true)
    contract
  }
}
