package io.github.sparkhf.errors

import java.io.IOException

import org.apache.commons.lang3.SerializationUtils
import org.apache.commons.lang3.exception.ExceptionUtils

class HuggingFaceExceptionSuite extends munit.FunSuite {
  private val cause = new IOException("disk\nfull")
  private val kinds = Seq(
    new UsageException("HF_A", "Do this.", cause),
    new AccessException("HF_B", "Do this.", cause),
    new DataException("HF_C", "Do this.", cause),
    new ConflictException("HF_D", "Do this.", cause),
    new UnavailableException("HF_E_F", "Do this.", cause)
  )

  test("code and kind survive the trip from a task, in classes that are not ours") {
    for (error <- kinds) {
      val sent = SerializationUtils.deserialize[Throwable](SerializationUtils.serialize(error))
      assert(!sent.isInstanceOf[HuggingFaceException])
      val arrived = intercept[HuggingFaceException](HuggingFaceException.unwrapping(throw new Exception("Job", sent)))
      assert(arrived.getClass == error.getClass)
      assertEquals((arrived.code, arrived.getMessage), (error.code, error.getMessage))
      assert(ExceptionUtils.getStackTrace(arrived).contains("disk\nfull"))
    }
  }

  test("another failure is thrown as it is") {
    assert(intercept[IOException](HuggingFaceException.unwrapping(throw cause)) eq cause)
  }

  test("the message is one line, and a printed stack shows where it was thrown and why") {
    val error = new DataException("HF_BAD_FILE", "It says: a\r\n  at line 2.", cause)
    assertEquals(error.getMessage, "[HF_BAD_FILE] It says: a at line 2.")
    val printed = ExceptionUtils.getStackTrace(error)
    assert(printed.contains("\tat " + getClass.getName) && printed.contains("disk\nfull"), printed)
  }
}
